//go:build wasip1

// This module has functions that show what they are given, and others that misbehave.
package main

import (
	"os"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/examples/wasm/udf"
)

func main() {}

func echo(layout string, value func(udf.Row, int) any) uint64 {
	return udf.Run(layout, func(rows []udf.Row, result *udf.Result) {
		if rows[0].IsNull(0) {
			result.Add(nil)
		} else {
			result.Add(value(rows[0], 0))
		}
	})
}

//go:wasmexport echo_int
func echoInt(_, _ uint32) uint64 { return echo("i", func(r udf.Row, i int) any { return r.Int(i) }) }

//go:wasmexport echo_float
func echoFloat(_, _ uint32) uint64 {
	return echo("f", func(r udf.Row, i int) any { return r.Float(i) })
}

//go:wasmexport echo_bytes
func echoBytes(_, _ uint32) uint64 { return echo("b", func(r udf.Row, i int) any { return r.Text(i) }) }

//go:wasmexport negate
func negate(_, _ uint32) uint64 { return echo("i", func(r udf.Row, i int) any { return -r.Int(i) }) }

var (
	hoard   [][]byte
	tainted bool
)

//go:wasmexport obey
func obey(_, _ uint32) uint64 {
	return udf.Run("b", func(rows []udf.Row, result *udf.Result) {
		if tainted {
			result.Add("this instance has trapped")
			return
		}
		switch command := rows[0].Text(0); command {
		case "panic":
			tainted = true
			panic("as told")
		case "spin":
			for tainted = true; ; {
			}
		case "hoard":
			for tainted = true; ; {
				hoard = append(hoard, make([]byte, 1<<20))
			}
		case "exit":
			tainted = true
			os.Exit(0)
		case "fail":
			result.Fail("as told")
		case "garble":
			result.Add("\xff")
		case "nothing":
		case "twice":
			result.Add("a")
			result.Add("b")
		case "look":
			_, err := os.Stat("/")
			result.Add("files " + strconv.FormatBool(err == nil) + ", variables " + strconv.Itoa(len(os.Environ())) +
				", year " + strconv.Itoa(time.Now().UTC().Year()))
		default:
			result.Add(command + "!")
		}
	})
}

//go:wasmexport count_to
func countTo(_, _ uint32) uint64 {
	return udf.Run("i", func(rows []udf.Row, result *udf.Result) {
		if rows[0].Int(0) < 0 {
			panic("negative")
		}
		for i := range rows[0].Int(0) {
			result.Add(i + 1)
		}
	})
}

//go:wasmexport joined
func joined(_, _ uint32) uint64 {
	return udf.Run("b", func(rows []udf.Row, result *udf.Result) {
		var text string
		for _, row := range rows {
			if row.Text(0) == "panic" {
				panic("as told")
			}
			text += "<" + row.Text(0) + ">"
		}
		result.Add(text)
	})
}
