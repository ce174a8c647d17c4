package catalog

import (
	"cmp"
	"slices"
)

// ForeignKey is a constraint of the table that refers, the child. It is not among that table's Needs, since dropping
// the parent takes only the constraint.
type ForeignKey struct {
	// ID tells the table's foreign keys apart, whatever they are renamed to.
	ID   ID     `json:"id"`
	Name string `json:"name"`
	// Columns are the child's, in the order written.
	Columns []int `json:"columns"`
	// To is the parent, and Index its unique index, or the parent again for its primary key. Places gives each column's
	// place in that key, which stays the same wherever the parent's columns move.
	To     ID    `json:"to"`
	Index  ID    `json:"index"`
	Places []int `json:"places"`

	MatchFull bool   `json:"match_full,omitempty"`
	OnDelete  Action `json:"on_delete"`
	OnUpdate  Action `json:"on_update"`
	// Cleared lists the columns that ON DELETE SET NULL or SET DEFAULT names, if it names any.
	Cleared           []int `json:"cleared,omitempty"`
	Deferrable        bool  `json:"deferrable,omitempty"`
	InitiallyDeferred bool  `json:"initially_deferred,omitempty"`
	// NotValid says that the rows from before the constraint have not been checked.
	NotValid bool   `json:"not_valid,omitempty"`
	Comment  string `json:"comment,omitempty"`
}

// Action is what becomes of the rows that refer to a key which goes. The letters are those of pg_constraint.
type Action string

// The actions.
const (
	NoAction   Action = "a"
	Restrict   Action = "r"
	Cascade    Action = "c"
	SetNull    Action = "n"
	SetDefault Action = "d"
)

// Writes reports whether the action changes the rows that refer.
func (a Action) Writes() bool { return a != NoAction && a != Restrict }

// Reference is a foreign key with its tables, as one catalog has them.
type Reference struct {
	ForeignKey
	Child, Parent *Object
	Key           UniqueKey
}

// ParentColumns returns the positions of the columns that Columns refer to, one for one.
func (r Reference) ParentColumns() []int {
	positions := make([]int, len(r.Places))
	for i, place := range r.Places {
		positions[i] = r.Key.Columns[place]
	}
	return positions
}

// String names the constraint as messages do.
func (r Reference) String() string { return "constraint " + r.Name + " on " + r.Child.String() }

// Resolve finds what a foreign key of a table refers to. It reports whether that exists.
func (c *Catalog) Resolve(child *Object, fk ForeignKey) (Reference, bool) {
	if parent := c.objects[fk.To]; parent != nil {
		for _, key := range c.UniqueKeys(parent) {
			if key.Store.ID == fk.Index && len(key.Columns) == len(fk.Places) {
				return Reference{fk, child, parent, key}, true
			}
		}
	}
	return Reference{}, false
}

// ReferencesTo returns the foreign keys that refer to a table, oldest first. The caller must not change the list.
func (c *Catalog) ReferencesTo(parent *Object) []Reference { return c.references[parent.ID] }

// ReferencesFrom returns a table's own foreign keys, oldest first.
func (c *Catalog) ReferencesFrom(child *Object) (all []Reference) {
	for _, fk := range child.ForeignKeys {
		if r, ok := c.Resolve(child, fk); ok {
			all = append(all, r)
		}
	}
	return all
}

// ForeignKeyNamed returns the place of one of a table's foreign keys, or −1.
func (o *Object) ForeignKeyNamed(name string) int {
	return slices.IndexFunc(o.ForeignKeys, func(fk ForeignKey) bool { return fk.Name == name })
}

func (c *Catalog) groupReferences() {
	c.references = map[ID][]Reference{}
	for _, o := range c.objects {
		for _, r := range c.ReferencesFrom(o) {
			c.references[r.To] = append(c.references[r.To], r)
		}
	}
	for _, toOne := range c.references {
		slices.SortFunc(toOne, func(a, b Reference) int {
			return cmp.Or(cmp.Compare(a.ID, b.ID), ByCreation(a.Child, b.Child))
		})
	}
}

// checkReferences fails if a change has left a foreign key with nothing to refer to.
func (c *Catalog) checkReferences() error {
	for _, o := range c.objects {
		for _, fk := range o.ForeignKeys {
			if _, ok := c.Resolve(o, fk); !ok {
				return Conflict("constraint %s on %s was created, or what it refers to was dropped", fk.Name, o)
			}
		}
	}
	return nil
}
