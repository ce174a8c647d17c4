package bind

import (
	"cmp"
	"encoding/base64"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/functions/external"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// The bounds of a wasm function's limits. No view takes a step while one of them waits for a call.
const (
	minFunctionMemory, maxFunctionMemory   = 64 << 10, 2 << 30
	minFunctionTimeout, maxFunctionTimeout = time.Millisecond, 10 * time.Minute
)

// TextOption returns the string of one of a function's options, and where that is, or −1.
func TextOption(stmt *pg.CreateFunctionStmt, name string) (text string, location int32) {
	option := optionNamed(stmt, name)
	if option == nil {
		return "", -1
	}
	return option.Arg.GetString_().GetSval(), option.Location
}

var volatilities = map[string]kernel.Volatility{"stable": kernel.Stable, "volatile": kernel.Volatile}

// externalHead gives a function that has its arguments and result all of its code but a module from a file.
func externalHead(stmt *pg.CreateFunctionStmt, f *catalog.Object) error {
	language, _ := TextOption(stmt, "language")
	entry, _ := TextOption(stmt, parser.EntryOption)
	volatility, volatilityAt := TextOption(stmt, "volatility")
	code := &external.Code{
		Language: language, Entry: cmp.Or(entry, f.Name), Aggregates: optionNamed(stmt, parser.AggregateOption) != nil,
		Volatility: volatilities[volatility],
	}
	f.Routine.Code = code
	switch scalar := !code.Aggregates && !f.Routine.Set; {
	case language == external.Go && !scalar:
		return pgerr.Unsupported("a table or aggregate function in LANGUAGE go").Hintf("Write it in LANGUAGE wasm.")
	case code.Volatility != kernel.Immutable && !scalar:
		return pgerr.Unsupported("a %s table or aggregate function in LANGUAGE wasm", volatility).At(volatilityAt)
	case code.Aggregates && f.Routine.Set:
		return invalidFunction("aggregates cannot return sets")
	case code.Aggregates && len(f.Routine.Arguments) == 0:
		return pgerr.Unsupported("an aggregate with no arguments")
	case code.Aggregates && f.Routine.Arguments[len(f.Routine.Arguments)-1].Optional:
		return invalidFunction("aggregates cannot have default values for their arguments")
	}
	if err := checkCarried(f); err != nil {
		return err
	}
	if language == external.Go {
		return refuseOptions(stmt, language, parser.Base64Option, parser.LinkOption, parser.WithOption)
	}
	return cmp.Or(setLimits(stmt, code), setModule(stmt, code))
}

func refuseOptions(stmt *pg.CreateFunctionStmt, language string, names ...string) error {
	for _, name := range names {
		if option := optionNamed(stmt, name); option != nil {
			return pgerr.Unsupported("%s in LANGUAGE %s", strings.ToUpper(name), language).At(option.Location).
				Hintf("It is for LANGUAGE wasm.")
		}
	}
	return nil
}

func checkCarried(f *catalog.Object) error {
	kinds := f.Kinds()
	for _, argument := range f.Routine.Arguments {
		kinds = append(kinds, argument.Kind)
	}
	for _, kind := range kinds {
		if !external.Carries(kind) {
			return pgerr.Unsupported("the type %s in LANGUAGE %s", kind, f.Routine.Code.Language).Hintf("Pass it as text.")
		}
	}
	return nil
}

func setModule(stmt *pg.CreateFunctionStmt, code *external.Code) (err error) {
	encoded, encodedAt := TextOption(stmt, parser.Base64Option)
	_, linkAt := TextOption(stmt, parser.LinkOption)
	switch {
	case encodedAt < 0 && linkAt < 0:
		return invalidFunction("no wasm module specified").Hintf("Add USING BASE64 '...'.")
	case encodedAt >= 0 && linkAt >= 0:
		return pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(max(encodedAt, linkAt))
	}
	if code.Module, err = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(encoded), "")); err != nil {
		return invalidFunction("invalid wasm module: %v", err).At(encodedAt)
	}
	return nil
}

func setLimits(stmt *pg.CreateFunctionStmt, code *external.Code) error {
	code.Memory, code.Timeout = external.DefaultMemory, external.DefaultTimeout
	for _, n := range optionNamed(stmt, parser.WithOption).GetArg().GetList().GetItems() {
		option := n.GetDefElem()
		value := option.Arg.GetString_().GetSval()
		invalid := pgerr.New(pgerr.InvalidParameterValue, "invalid value for option %q: %q", option.Defname, value).
			At(option.Location)
		switch option.Defname {
		case "memory_limit":
			size, err := humanize.ParseBytes(value)
			if err != nil || size < minFunctionMemory || size > maxFunctionMemory {
				return invalid.Hintf("Give a size from '64KiB' to '2GiB'.")
			}
			code.Memory = int64(size)
		case "timeout":
			v, err := types.ParseInterval(value, types.IntervalKind.Type())
			if err != nil || v.Months != 0 || v.Days != 0 || v.Micros < minFunctionTimeout.Microseconds() ||
				v.Micros > maxFunctionTimeout.Microseconds() {
				return invalid.Hintf("Give an interval from '1 ms' to '10 minutes'.")
			}
			code.Timeout = time.Duration(v.Micros) * time.Microsecond
		default:
			return pgerr.New(pgerr.InvalidParameterValue, "unrecognized option %q", option.Defname).At(option.Location).
				Hintf("The options are memory_limit and timeout.")
		}
	}
	return nil
}
