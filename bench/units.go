package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

type (
	// count is a number of rows or events. As a flag it is written 2M or 500k.
	count int64
	// size is bytes. As a flag it is written 5GB or 512MiB.
	size int64
	// rate is so many a second.
	rate    float64
	ratio   float64
	percent float64
	seconds float64
)

func (c count) String() string { return strings.ReplaceAll(humanize.SI(float64(c), ""), " ", "") }
func (r rate) String() string  { return figures(float64(r)) + "/s" }
func (r ratio) String() string { return figures(float64(r)) + "×" }

func (p percent) String() string { return figures(float64(p)) + "%" }

func (s size) String() string {
	value, prefix := humanize.ComputeSI(float64(s))
	return figures(value) + " " + prefix + "B"
}

func (s seconds) String() string {
	if s < 1 {
		return figures(float64(s)*1000) + " ms"
	}
	return figures(float64(s)) + " s"
}

// figures writes a number to three significant digits.
func figures(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return humanize.Commaf(rounded)
}

func (c count) MarshalText() ([]byte, error) { return []byte(c.String()), nil }
func (s size) MarshalText() ([]byte, error) {
	if s%(1<<20) == 0 {
		return fmt.Appendf(nil, "%dMiB", s>>20), nil
	}
	return []byte(s.String()), nil
}

func (c *count) UnmarshalText(text []byte) error { return (*size)(c).UnmarshalText(text) }

func (s *size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if *s = size(n); err != nil || *s <= 0 {
		return fmt.Errorf("%q is not a positive amount", text)
	}
	return nil
}

func since(start time.Time) seconds { return seconds(time.Since(start).Seconds()) }

func (c count) per(s seconds) rate { return rate(float64(c) / float64(s)) }

// percentile returns the least sample that at least p percent of them do not exceed.
func percentile[T cmp.Ordered](samples []T, p int) T {
	return slices.Sorted(slices.Values(samples))[(len(samples)*p+99)/100-1]
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
