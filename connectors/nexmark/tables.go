package nexmark

import (
	"time"

	"github.com/millrace-db/millrace/connectors/internal/dice"
)

// Events come in rounds, each of one person, three auctions and 46 bids.
const (
	eventsInRound   = 50
	auctionsInRound = 3
	bidsInRound     = 46

	// In event time there are always 10,000 events a second, from the start of 2025.
	eventsInMillisecond = 10
	firstMillisecond    = 1_735_689_600_000

	firstID = 1000
	// A hot person or auction stays so until hotSpan more have been made.
	hotSpan = 100
	// Other events name one of the latest activePeople or openAuctions, or one of the next lookAhead.
	activePeople, openAuctions, lookAhead = 1000, 100, 10
	// meanLife is the milliseconds in which openAuctions begin, and so how long one lasts on average.
	meanLife = openAuctions * eventsInRound / auctionsInRound / eventsInMillisecond
)

// table is one kind of event. Its rows are numbered from 0.
type table struct {
	share
	// columns returns the table's columns under a seed. Their extra brings the mean size of a person to 200 bytes,
	// and of an auction to 500. That of a bid, less its channel and URL, is 100.
	columns func(dice.Dice) []column
}

var tables = map[string]*table{
	"Person":  {people, personColumns},
	"Auction": {auctions, auctionColumns},
	"Bid":     {bids, bidColumns},
}

// share is the consecutive events of each round that belong to a table.
type share struct{ first, count int64 }

var (
	people   = share{0, 1}
	auctions = share{1, auctionsInRound}
	bids     = share{1 + auctionsInRound, bidsInRound}
)

// eventOf returns the number of a row among all events.
func (s share) eventOf(row int64) int64 { return row/s.count*eventsInRound + s.first + row%s.count }

// rowsAmong returns how many of the first events are the table's.
func (s share) rowsAmong(events int64) int64 {
	return events/eventsInRound*s.count + min(max(events%eventsInRound-s.first, 0), s.count)
}

// timeOf returns a row's time, which is a whole millisecond.
func (s share) timeOf(row int64) int64 {
	return (firstMillisecond + s.eventOf(row)/eventsInMillisecond) * microsInMillisecond
}

const microsInMillisecond = int64(time.Millisecond / time.Microsecond)

func idOf(row int64) int64 { return firstID + row }

// hot returns the id that is in demand once so many have been made.
func hot(made int64) int64 { return idOf((made - 1) / hotSpan * hotSpan) }

// recent returns one of the latest ids, or one that is about to be made.
func recent(d dice.Dice, row, made, latest int64) int64 {
	return idOf(d.Between(row, max(made-latest, 0), made-1+lookAhead))
}

var (
	givenNames  = []string{"Amara", "Boris", "Cleo", "Dev", "Elif", "Femi", "Greta", "Hana", "Ivo", "Juno", "Kofi"}
	familyNames = []string{"Abbott", "Bianchi", "Castro", "Dahl", "Engel", "Fraser", "Goto", "Horvat", "Iyer"}
	states      = []string{"AZ", "CA", "ID", "OR", "WA", "WY"}
	cities      = []string{
		"Flagstaff", "Mesa", "Fresno", "San Diego", "Pocatello", "Medford", "Astoria", "Olympia", "Yakima", "Casper",
	}
)

func personColumns(d dice.Dice) []column {
	group := digits(4)
	return []column{
		integers("id", idOf),
		texts("name", d.Fork(0), oneOf(givenNames...), literal(" "), oneOf(familyNames...)),
		texts("email_address", d.Fork(1), word(3, 6), literal("@"), word(3, 4), literal(".com")),
		texts("credit_card", d.Fork(2), group, literal(" "), group, literal(" "), group, literal(" "), group),
		texts("city", d.Fork(3), oneOf(cities...)),
		texts("state", d.Fork(4), oneOf(states...)),
		times("date_time", people.timeOf),
		texts("extra", d.Fork(5), padding(140)),
	}
}

func auctionColumns(d dice.Dice) []column {
	opening, margin, life, isCold, seller, category := d.Fork(0), d.Fork(1), d.Fork(2), d.Fork(3), d.Fork(4), d.Fork(5)
	return []column{
		integers("id", idOf),
		texts("item_name", d.Fork(6), word(3, 19)),
		texts("description", d.Fork(7), word(3, 99)),
		integers("initial_bid", func(row int64) int64 { return price(opening, row) }),
		integers("reserve", func(row int64) int64 { return price(opening, row) + price(margin, row) }),
		times("date_time", auctions.timeOf),
		times("expires", func(row int64) int64 {
			return auctions.timeOf(row) + life.Between(row, 1, 2*meanLife+1)*microsInMillisecond
		}),
		integers("seller", func(row int64) int64 {
			people := row/auctionsInRound + 1
			if isCold.Roll(row)%4 == 0 {
				return recent(seller, row, people, activePeople)
			}
			return hot(people)
		}),
		integers("category", func(row int64) int64 { return category.Between(row, 10, 14) }),
		texts("extra", d.Fork(8), padding(390)),
	}
}

func bidColumns(d dice.Dice) []column {
	isColdAuction, auction, isColdBidder, bidder, amount := d.Fork(0), d.Fork(1), d.Fork(2), d.Fork(3), d.Fork(4)
	channel := d.Fork(5)
	return []column{
		integers("auction", func(row int64) int64 {
			auctions := (row/bidsInRound + 1) * auctionsInRound
			if isColdAuction.Roll(row)%2 == 0 {
				return recent(auction, row, auctions, openAuctions)
			}
			return hot(auctions)
		}),
		integers("bidder", func(row int64) int64 {
			people := row/bidsInRound + 1
			if isColdBidder.Roll(row)%4 == 0 {
				return recent(bidder, row, people, activePeople)
			}
			return hot(people) + 1 // not the hot seller
		}),
		integers("price", func(row int64) int64 { return price(amount, row) }),
		texts("channel", channel, channelName),
		texts("url", channel, channelURL),
		times("date_time", bids.timeOf),
		texts("extra", d.Fork(6), padding(68)),
	}
}
