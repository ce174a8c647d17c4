package format

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
)

var bidFields = declare("auction:int8 bidder:int8 price:int8 channel:text url:text date_time:timestamp extra:text")

const (
	jsonBid = `{"auction":%d,"bidder":%d,"price":%d,"channel":"%s","url":"%s","date_time":"%s","extra":"%s"}` + "\n"
	// looseBid has spaces, escapes, text beyond ASCII and an unknown, nested value.
	looseBid = `{"Auction": %d, "Bidder": %d, "Price": %d, "Channel": "é%s", "URL": "\/%s", "date_time": "%s", ` +
		`"extra": "%s", "tags": {"a": [1, 2.5, null]}}` + "\n"
	csvBid    = "%d,%d,%d,%s,%s,%s,%s\n"
	quotedBid = `%d,%d,%d,"%s","%s","%s","%s"` + "\n"
)

// bids returns chunks of records like Nexmark's, too many for the processor to learn their lengths.
func bids(layout string) [][]byte {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func(least, most int) []byte {
		text := make([]byte, least+random.IntN(most-least+1))
		for i := range text {
			text[i] = 'a' + byte(random.IntN(26))
		}
		return text
	}
	chunks, at := make([][]byte, 16), time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range chunks {
		for len(chunks[i]) < 512<<10 {
			at = at.Add(200 * time.Microsecond)
			chunks[i] = fmt.Appendf(chunks[i], layout, 100000+random.IntN(1000), 10000+random.IntN(1000),
				random.IntN(1<<(7+random.IntN(20))), letters(5, 12), letters(50, 80),
				at.Format("2006-01-02 15:04:05.000"), letters(55, 82))
		}
	}
	return chunks
}

func beginBids(b *testing.B, encoding string) Records {
	options := map[string]map[string]string{"csv": {"header": "false"}}[encoding]
	records, _, err := mustDecoder(b, encoding, bidFields, options).Begin(nil, true)
	if err != nil {
		b.Fatal(err)
	}
	return records
}

func only(fields []connectors.Field, names ...string) (wanted []bool) {
	for _, f := range fields {
		wanted = append(wanted, slices.Contains(names, f.Name))
	}
	return wanted
}

func BenchmarkDecode(b *testing.B) {
	for _, c := range []struct {
		name, encoding, layout string
		wanted                 []bool
	}{
		{"json/all", "json", jsonBid, all(bidFields)},
		{"json/three", "json", jsonBid, only(bidFields, "auction", "price", "date_time")},
		{"json/none", "json", jsonBid, only(bidFields)},
		{"json/loose", "json", looseBid, all(bidFields)},
		{"csv/all", "csv", csvBid, all(bidFields)},
		{"csv/quoted", "csv", quotedBid, all(bidFields)},
	} {
		b.Run(c.name, func(b *testing.B) {
			records := beginBids(b, c.encoding)
			overChunks(b, bids(c.layout), func(chunk []byte) {
				if d := records.Decode(chunk, c.wanted); len(d.Faults) > 0 {
					b.Fatal(d.Faults[0].Message)
				}
			})
		})
	}
}

func BenchmarkCutQuotedCSV(b *testing.B) {
	records := beginBids(b, "csv")
	overChunks(b, bids(quotedBid), func(chunk []byte) { records.Cut(chunk) })
}

func overChunks(b *testing.B, chunks [][]byte, use func(chunk []byte)) {
	b.ReportAllocs()
	b.SetBytes(int64(len(chunks[0])))
	for i := 0; b.Loop(); i++ {
		use(chunks[i%len(chunks)])
	}
}
