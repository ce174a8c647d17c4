package catalog

import (
	"maps"
	"slices"
)

// Indirect holds the options of one list that are not stored in clear beside it.
type Indirect struct {
	// Connection, unless it is 0, supplies more options.
	Connection ID `json:"connection,omitempty"`
	// Secrets has the options that name a secret, and Sealed those that were encrypted where they stood.
	Secrets map[string]ID     `json:"secrets,omitempty"`
	Sealed  map[string][]byte `json:"sealed,omitempty"`
}

func (i Indirect) clone() Indirect {
	return Indirect{i.Connection, maps.Clone(i.Secrets), maps.Clone(i.Sealed)}
}

// Clone returns a copy whose options can be changed.
func (c Connector) Clone() *Connector {
	c.Options, c.FormatOptions = maps.Clone(c.Options), maps.Clone(c.FormatOptions)
	c.Indirect, c.FormatIndirect = c.Indirect.clone(), c.FormatIndirect.clone()
	return &c
}

// needs lists the objects that the options name. The connector may be nil.
func (c *Connector) needs() []ID {
	if c == nil {
		return nil
	}
	needs := []ID{c.After}
	for _, i := range []Indirect{c.Indirect, c.FormatIndirect} {
		needs = slices.AppendSeq(append(needs, i.Connection), maps.Values(i.Secrets))
	}
	slices.Sort(needs)
	return slices.DeleteFunc(needs, func(id ID) bool { return id == Root })
}

// Sealed returns every encrypted value in the catalog.
func (c *Catalog) Sealed() (values [][]byte) {
	for _, o := range c.objects {
		if o.Kind == Secret {
			values = append(values, o.Sealed)
		} else if o.Connector != nil {
			values = slices.AppendSeq(values, maps.Values(o.Connector.Indirect.Sealed))
			values = slices.AppendSeq(values, maps.Values(o.Connector.FormatIndirect.Sealed))
		}
	}
	return values
}

// FindNamed is Find for a kind that has names of its own.
func (c *Catalog) FindNamed(kind Kind, schema ID, text string) *Object {
	return c.Namesake(&Object{Kind: kind, Parent: schema, Name: text})
}

// HasOwnNames reports whether objects of the kind take no name from a relation, nor from each other's kind.
// A type does share names with some relations: see checkTypes.
func (k Kind) HasOwnNames() bool {
	return k == Secret || k == Connection || k == Job || k == Pipeline || k == Type || k == Role
}

// IsRead reports whether any table, view or sink reads a source.
func (c *Catalog) IsRead(source *Object) bool {
	for _, o := range c.objects {
		if slices.Contains(o.Inputs, source.ID) {
			return true
		}
	}
	return false
}
