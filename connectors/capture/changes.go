package capture

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
)

// Changes are those to one table since it was last given any.
type Changes struct {
	// Truncates says that the table is emptied first.
	Truncates bool
	list      []connectors.Change
	// partial says that some update has values that are Unchanged.
	partial bool
}

func isUnchanged(value connectors.Value) bool { return value.Unchanged }

func (c *Changes) add(change connectors.Change) {
	if change.Old == nil && change.New == nil {
		*c = Changes{Truncates: true}
		return
	}
	c.list, c.partial = append(c.list, change), c.partial || slices.ContainsFunc(change.New, isUnchanged)
}

// NeedRows reports whether the changes can be applied only by one who knows the table's rows.
func (c *Changes) NeedRows() bool { return c.Truncates || c.partial }

// Stored returns the row that the table has under the key of another, or nil.
type Stored func(keyed connectors.Row) (connectors.Row, error)

// Chunks returns at least one. It asks for stored rows only if NeedRows says so.
func (c *Changes) Chunks(s *Source, stored Stored) ([]*Records, error) {
	if c.partial {
		if err := c.complete(s.Table.Key, stored); err != nil {
			return nil, err
		}
	}
	chunks := []*Records{s.NewRecords()}
	for _, change := range c.list {
		if chunks[len(chunks)-1].IsFull() {
			chunks = append(chunks, s.NewRecords())
		}
		last := chunks[len(chunks)-1]
		if change.Old != nil && (change.New == nil || !sameKey(s.Table.Key, change.Old, change.New)) {
			last.Add(change.Old, true)
		}
		if change.New != nil {
			last.Add(change.New, false)
		}
	}
	return chunks, nil
}

func sameKey(key []int, a, b connectors.Row) bool {
	return key != nil && !slices.ContainsFunc(key, func(column int) bool { return a[column] != b[column] })
}

// complete fills in the values that are Unchanged, from an earlier change or else from the table.
func (c *Changes) complete(key []int, stored Stored) (err error) {
	latest := map[string]connectors.Row{}
	for _, change := range c.list {
		keyed := change.Old
		if keyed == nil {
			keyed = change.New
		}
		if slices.ContainsFunc(change.New, isUnchanged) {
			before, changed := latest[keyOf(key, keyed)]
			if !changed && !c.Truncates {
				if before, err = stored(keyed); err != nil {
					return err
				}
			}
			for i, value := range change.New {
				if value.Unchanged && before != nil {
					change.New[i] = before[i]
				}
			}
		}
		if change.New != nil {
			latest[keyOf(key, change.New)] = change.New
		}
	}
	return nil
}

func keyOf(key []int, row connectors.Row) string {
	var text strings.Builder
	for _, column := range key {
		text.WriteString(row[column].Text)
		text.WriteByte(0)
	}
	return text.String()
}
