package subscription

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/types"
)

// Options are those of a SUBSCRIBE statement.
type Options struct {
	// Since, unless it is nil, is the last epoch that the subscriber has.
	Since              *uint64
	snapshot, progress bool
	// key lists the columns by whose partition the rows are shared out.
	key                   []int
	partition, partitions int
	maxBacklog            int64
}

var manifest = []connectors.Option{
	{Name: "snapshot"}, {Name: "progress", Default: "false"}, {Name: "key"},
	{Name: "partition", Default: "0"}, {Name: "partitions", Default: "1"}, {Name: "max_backlog", Default: "1GiB"},
}

// ParseOptions reads the options of a subscription to a relation. Its errors are of type *connectors.OptionError.
func ParseOptions(o *catalog.Object, given map[string]string, resumes bool) (options Options, _ error) {
	values, err := connectors.Resolve(manifest, given)
	if err != nil {
		return options, err
	}
	invalid := func(name, hint string) error { return connectors.InvalidOption(name, values[name], hint) }
	if options.snapshot, err = types.ParseBool(cmp.Or(values["snapshot"], strconv.FormatBool(!resumes))); err != nil {
		return options, invalid("snapshot", "Valid values are: true, false.")
	}
	if options.snapshot && resumes {
		return options, invalid("snapshot", "SINCE continues from rows that the subscriber has, and so sends no snapshot.")
	}
	if options.progress, err = types.ParseBool(values["progress"]); err != nil {
		return options, invalid("progress", "Valid values are: true, false.")
	}
	options.partitions, err = strconv.Atoi(values["partitions"])
	if err != nil || options.partitions < 1 || options.partitions > state.Partitions {
		return options, invalid("partitions", fmt.Sprintf("Give a number from 1 to %d.", state.Partitions))
	}
	options.partition, err = strconv.Atoi(values["partition"])
	if err != nil || options.partition < 0 || options.partition >= options.partitions {
		return options, invalid("partition", "Give a number from 0 to one less than partitions.")
	}
	if options.maxBacklog, err = connectors.SizeOption("max_backlog", values["max_backlog"]); err != nil {
		return options, err
	}
	options.key, err = keyOf(o, values["key"])
	return options, err
}

// keyOf returns the named columns, or else a unique key that the subscriber can see, or else all that it can.
func keyOf(o *catalog.Object, names string) (key []int, _ error) {
	visible := len(o.Visible())
	switch {
	case names != "":
		key, err := o.ColumnsNamed("key", names)
		if err != nil {
			return nil, &connectors.OptionError{Name: "key", Err: err}
		}
		return key, nil
	case len(o.Keys) > 0 && !slices.Contains(o.Keys[0], visible):
		return o.Keys[0], nil
	}
	for position := range visible {
		key = append(key, position)
	}
	return key, nil
}
