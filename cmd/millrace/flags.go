package main

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
)

const (
	environmentPrefix = "MILLRACE_"
	variablePrefix    = environmentPrefix + "VAR_"
	maxWorkers        = 256
)

// readEnvironment gives each flag that the command line left out the value of its MILLRACE_* variable.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := environmentPrefix + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && err == nil {
			if err = flags.Set(flag.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	return err
}

// parsedFlag is a flag whose text is checked and converted as it is set.
type parsedFlag[T any] struct {
	value *T
	parse func(string) (T, error)
	text  string
}

// addFlag declares a flag. Help calls its value by the word in usage that is in back quotes.
func addFlag[T any](flags *pflag.FlagSet, value *T, parse func(string) (T, error), name, initial, usage string) {
	flag := &parsedFlag[T]{value: value, parse: parse}
	if err := flag.Set(initial); err != nil {
		panic(err)
	}
	flags.Var(flag, name, usage)
}

func (f *parsedFlag[T]) Set(text string) (err error) {
	f.text = text
	*f.value, err = f.parse(text)
	return err
}

func (f *parsedFlag[T]) String() string { return f.text }
func (f *parsedFlag[T]) Type() string   { return "value" }

func parseWorkers(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > maxWorkers {
		return 0, fmt.Errorf("use a number from 1 to %d", maxWorkers)
	}
	return n, nil
}

func parseMemory(text string) (int64, error) {
	// The least size catches one whose unit was forgotten.
	n, err := humanize.ParseBytes(text)
	if err != nil || n < humanize.MiByte || n > math.MaxInt64 {
		return 0, errors.New("use a size of at least 1MiB, such as 512MiB or 4GB")
	}
	return int64(n), nil
}

func parseAddress(text string) (*net.TCPAddr, error) {
	if text == "" {
		return nil, errors.New("use HOST:PORT")
	}
	return net.ResolveTCPAddr("tcp", text)
}

// variables holds the values for :name in scripts. As a flag, it takes NAME=VALUE any number of times.
type variables map[string]string

var assignment = regexp.MustCompile(`(?s)^([\w[:^ascii:]]+)=(.*)`)

// addVariablesFlag declares --var, which adds to and overrides the MILLRACE_VAR_name variables.
func addVariablesFlag(flags *pflag.FlagSet) variables {
	v := variables{}
	for _, entry := range os.Environ() {
		if entry, ok := strings.CutPrefix(entry, variablePrefix); ok {
			name, value, _ := strings.Cut(entry, "=")
			v[name] = value
		}
	}
	flags.Var(v, "var", "fill in :NAME and :'NAME' in the SQL, given `NAME=VALUE`; may be repeated")
	return v
}

func (v variables) Set(text string) error {
	match := assignment.FindStringSubmatch(text)
	if match == nil {
		return errors.New("use NAME=VALUE, with a name of letters, digits and underscores")
	}
	v[match[1]] = match[2]
	return nil
}

// String keeps the values, which may be passwords, out of the help.
func (v variables) String() string { return "" }
func (v variables) Type() string   { return "value" }
