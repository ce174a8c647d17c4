package nexmark

import (
	"fmt"
	"math"
	"sync"

	"github.com/millrace-db/millrace/connectors/internal/dice"
)

// part chooses a piece of a row's text, and allocates nothing.
type part func(d dice.Dice, row int64) string

func literal(text string) part { return func(dice.Dice, int64) string { return text } }

func oneOf(choices ...string) part {
	return func(d dice.Dice, row int64) string { return choices[d.Between(row, 0, int64(len(choices)-1))] }
}

// Random text is cut from these, which is many times faster than rolling each character. There are so many letters
// that a block of the store seldom has the same ones twice, and so does not compress unduly.
var (
	letters  = sync.OnceValue(func() string { return noise('a', 'z', 1<<20) })
	numerals = sync.OnceValue(func() string { return noise('0', '9', 1<<16) })
)

func noise(least, greatest int64, length int) string {
	d, text := dice.New(uint64(least)), make([]byte, length)
	for i := range text {
		text[i] = byte(d.Between(int64(i), least, greatest))
	}
	return string(text)
}

func cut(from func() string, shortest, longest int64) part {
	return func(d dice.Dice, row int64) string {
		text := from()
		start := d.Between(2*row, 0, int64(len(text))-longest)
		return text[start : start+d.Between(2*row+1, shortest, longest)]
	}
}

func word(shortest, longest int64) part { return cut(letters, shortest, longest) }
func padding(mean int64) part           { return word(mean-mean/5, mean+mean/5) }
func digits(length int64) part          { return cut(numerals, length, length) }

// priceSteps divides the prices from 100 to 100,000,000 cents into bands that are each about 2% wide.
var priceSteps = func() (steps [601]int64) {
	for i := range steps {
		steps[i] = int64(math.Round(math.Pow(10, 2+float64(i)/100)))
	}
	return steps
}()

// price returns a price whose logarithm is uniform. A power for each row would be slow, and its last bit would depend
// on the processor.
func price(d dice.Dice, row int64) int64 {
	band := d.Between(2*row, 1, int64(len(priceSteps)-1))
	return d.Between(2*row+1, priceSteps[band-1], priceSteps[band]-1)
}

// channel is where a bid came from. Half of all bids come from the hot ones.
type channel struct{ name, url string }

var hotChannels = [...]string{"Apple", "Google", "Facebook", "Baidu"}

const coldChannels = 10_000

// channels has the hot ones first. Nine in ten of the others have an id in their URL.
var channels = sync.OnceValue(func() []channel {
	all, folder := make([]channel, len(hotChannels)+coldChannels), word(3, 4)
	for i := range all {
		c, d := &all[i], dice.New(uint64(i))
		c.url = fmt.Sprintf("https://www.example.com/%s/%s/%s/item.htm?query=1", folder(d, 1), folder(d, 2), folder(d, 3))
		if i < len(hotChannels) {
			c.name = hotChannels[i]
			continue
		}
		c.name = fmt.Sprint("channel-", i-len(hotChannels))
		if i%10 != 0 {
			c.url += fmt.Sprint("&channel_id=", d.Between(0, 0, math.MaxInt32))
		}
	}
	return all
})

func channelOf(d dice.Dice, row int64) *channel {
	n := int(d.Between(row, 0, 2*coldChannels-1))
	if n >= coldChannels {
		return &channels()[n%len(hotChannels)]
	}
	return &channels()[len(hotChannels)+n]
}

func channelName(d dice.Dice, row int64) string { return channelOf(d, row).name }
func channelURL(d dice.Dice, row int64) string  { return channelOf(d, row).url }
