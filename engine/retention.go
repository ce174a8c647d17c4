package engine

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// The options that say how long a table or view keeps its rows, and its changes.
const (
	retentionOption = "retention"
	historyOption   = "retain_history"
)

// setKeeping applies those of the two that are given.
func setKeeping(o *catalog.Object, options map[string]string) (err error) {
	if value, given := options[retentionOption]; given {
		o.Retention, err = intervalOption(retentionOption, value)
	}
	if value, given := options[historyOption]; given && err == nil {
		o.History, err = intervalOption(historyOption, value)
	}
	return err
}

// intervalOption reads an option that is a length of time. What says how long to keep something cannot be zero.
func intervalOption(name, value string) (types.Interval, error) {
	length, err := types.ParseInterval(value, types.IntervalKind.Type())
	keepsNothing := length == types.Interval{} && (name == retentionOption || name == historyOption)
	if err != nil || length.Months < 0 || length.Days < 0 || length.Micros < 0 || keepsNothing {
		return length, connectors.InvalidOption(name, value, "Use a positive interval, such as '1 day'.")
	}
	return length, nil
}

var errNothingToRetainBy = &connectors.OptionError{
	Name: retentionOption,
	Err: pgerr.New(pgerr.InvalidObjectDefinition, "option %q needs a column with a watermark", retentionOption).
		Hintf("Select window_end, or the event time of a source or table that has WATERMARK FOR."),
}

// indexPrimaryKey is for a table whose retention has put its time before a key that lacks it. It returns the index that
// enforces the primary key instead, if there is one. A forgotten row's key can be used again while views still hold
// that row, so only with the time is it a key that they can rely on.
func indexPrimaryKey(table *catalog.Object) (indexes []bind.Index) {
	key, name := table.Keys[0], table.KeyName
	if len(key) == len(table.Layout.Key) || name == "" {
		return nil
	}
	table.Keys, table.KeyName = [][]int{table.Layout.Key}, ""
	indexing := catalog.Indexing{Columns: key, Unique: true, Constraint: true}
	return []bind.Index{{Name: name, Indexing: indexing, Orders: make([]batch.Order, len(key))}}
}
