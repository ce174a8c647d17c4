//go:build wasip1

// This module has a scalar function, a table function and an aggregate. The README says how to build and use it.
package main

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/examples/wasm/udf"
)

func main() {}

//go:wasmexport luhn
func luhn(_, _ uint32) uint64 {
	return udf.Run("i", func(rows []udf.Row, result *udf.Result) {
		number, sum := rows[0].Text(0), 0
		for i := range len(number) {
			digit := int(number[len(number)-1-i] - '0')
			if digit > 9 {
				result.Fail("a card number has only digits")
				return
			}
			digit *= 1 + i%2
			sum += digit/10 + digit%10
		}
		if sum%10 == 0 {
			result.Add(int64(1))
		} else {
			result.Add(int64(0))
		}
	})
}

//go:wasmexport words
func words(_, _ uint32) uint64 {
	return udf.Run("ib", func(rows []udf.Row, result *udf.Result) {
		for i, word := range strings.Fields(rows[0].Text(0)) {
			result.Add(int64(i+1), strings.ToLower(word))
		}
	})
}

// trimmedMean leaves out the least and the greatest value.
//
//go:wasmexport trimmed_mean
func trimmedMean(_, _ uint32) uint64 {
	return udf.Run("f", func(rows []udf.Row, result *udf.Result) {
		if len(rows) < 3 {
			result.Add(nil)
			return
		}
		values, sum := make([]float64, len(rows)), 0.0
		for i, row := range rows {
			values[i] = row.Float(0)
		}
		slices.Sort(values)
		for _, value := range values[1 : len(values)-1] {
			sum += value
		}
		result.Add(sum / float64(len(values)-2))
	})
}
