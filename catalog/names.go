package catalog

import (
	"strconv"
	"strings"
)

// maxNameLength is PostgreSQL's limit, in bytes.
const maxNameLength = 63

// ChooseName names an index or constraint as PostgreSQL does: relation_columns_label, with a number
// after the label if that is taken, and with the longer of the first two parts shortened to fit.
func ChooseName(relation string, columns []string, label string, taken func(string) bool) string {
	name := joinName(relation, strings.Join(columns, "_"), label)
	for n := 1; taken(name); n++ {
		name = joinName(relation, strings.Join(columns, "_"), label+strconv.Itoa(n))
	}
	return name
}

func joinName(first, second, label string) string {
	separator := "_"[:min(len(second), 1)]
	for len(first)+len(separator)+len(second)+1+len(label) > maxNameLength {
		if len(first) > len(second) {
			first = first[:len(first)-1]
		} else {
			second = second[:len(second)-1]
		}
	}
	return strings.ToValidUTF8(first+separator+second, "") + "_" + label
}

// KeyOwner returns the table of a schema whose primary key has a name, or nil. A primary key is its table's
// own order and so no object, but in PostgreSQL it is an index, whose name no other can take.
func (c *Catalog) KeyOwner(schema ID, name string) *Object {
	for _, o := range c.objects {
		if o.Parent == schema && o.KeyName == name {
			return o
		}
	}
	return nil
}

// Taken reports whether a relation, an index or a primary key in a schema has a name.
func (c *Catalog) Taken(schema ID, name string) bool {
	return c.Find(schema, name) != nil || c.KeyOwner(schema, name) != nil
}
