// Package catalog holds the definitions: databases, schemas, relations and functions.
//
// A Catalog is an immutable snapshot. A transaction gathers its DDL in a Change, and sees the latest
// catalog with that change applied. Nothing is locked: if a change no longer applies, its transaction fails.
package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

const (
	// Root is the parent of every database.
	Root ID = 0
	// FirstID is the first identifier given to an object. As in PostgreSQL, lower ones are the system's.
	FirstID ID = 16384
)

// PublicSchema is the schema that a new database has.
const PublicSchema = "public"

// Catalog is the definitions at one moment. The zero value is empty.
type Catalog struct {
	objects map[ID]*Object
	names   map[name]*Object
	// indexes lists the indexes of each relation.
	indexes map[ID][]*Object
	// references lists the foreign keys that refer to each table.
	references map[ID][]Reference
	// functions lists the overloads of each name.
	functions map[name][]*Object
}

type name struct {
	parent ID
	text   string
	// signature is empty for a relation. It keeps functions, secrets and connections apart from those.
	signature string
}

// Object returns the object with an identifier, or nil.
func (c *Catalog) Object(id ID) *Object {
	if id == Rejections.ID {
		return Rejections
	}
	return c.objects[id]
}

// Find returns the child of parent that has a name, or nil.
func (c *Catalog) Find(parent ID, text string) *Object {
	return c.names[name{parent: parent, text: text}]
}

// All returns the objects in order of creation.
func (c *Catalog) All() []*Object { return c.matching(func(*Object) bool { return true }) }

// Any returns one of the objects that meet a condition, or nil.
func (c *Catalog) Any(condition func(*Object) bool) *Object {
	for _, o := range c.objects {
		if condition(o) {
			return o
		}
	}
	return nil
}

// LastID returns the greatest identifier that an object or a part of one has.
func (c *Catalog) LastID() (last ID) {
	for _, o := range c.objects {
		last = max(last, o.ID)
		for _, key := range o.ForeignKeys {
			last = max(last, key.ID)
		}
		if o.Enum != nil {
			for _, m := range o.Enum.Members {
				last = max(last, m.OID)
			}
		}
	}
	return last
}

// Children returns the databases and roles under Root, a database's schemas or a schema's relations.
func (c *Catalog) Children(parent ID) []*Object {
	return c.matching(func(o *Object) bool { return o.Parent == parent })
}

// Dependents returns all that cannot exist without the given objects, in order of creation.
func (c *Catalog) Dependents(objects ...*Object) []*Object {
	doomed := map[ID]bool{}
	for _, o := range objects {
		doomed[o.ID] = true
	}
	var dependents []*Object
	// A definition that was replaced can use objects newer than itself, so one pass may not find all.
	for all, found := c.All(), -1; found < len(dependents); {
		found = len(dependents)
		for _, o := range all {
			if !doomed[o.ID] && slices.ContainsFunc(o.Needs(), func(id ID) bool { return doomed[id] }) {
				doomed[o.ID] = true
				dependents = append(dependents, o)
			}
		}
	}
	slices.SortFunc(dependents, ByCreation)
	return dependents
}

// Upstream returns a relation and all that it reads, directly or not, nearest first.
func (c *Catalog) Upstream(relation *Object) []*Object {
	found, seen := []*Object{relation}, map[ID]bool{}
	for i := 0; i < len(found); i++ {
		for _, id := range found[i].Inputs {
			if !seen[id] {
				found, seen[id] = append(found, c.Object(id)), true
			}
		}
	}
	return found
}

// Flows reports whether an object is one that rows pass through, and that statements can name.
func (o *Object) Flows() bool {
	return o.Feeds == 0 && (o.Kind == Table || o.Kind == Source || o.Kind == View || o.Kind == PlainView || o.Kind == Sink)
}

// Tributaries returns the relations that one reads as its user sees it: those that it names, plain views among them,
// and those that its functions read.
func (c *Catalog) Tributaries(relation *Object) (found []*Object) {
	var ids []ID
	for _, use := range relation.Uses {
		if ids = append(ids, use.ID); c.Object(use.ID) != nil && c.Object(use.ID).Kind == Function {
			ids = append(ids, relation.Origins()...)
		}
	}
	for _, id := range ids {
		if o := c.Object(id); o != nil && o.Flows() && o.ID != relation.ID && !slices.Contains(found, o) {
			found = append(found, o)
		}
	}
	return found
}

func (c *Catalog) clone() *Catalog {
	if c.objects == nil {
		return &Catalog{objects: map[ID]*Object{}, names: map[name]*Object{}}
	}
	return &Catalog{objects: maps.Clone(c.objects), names: maps.Clone(c.names)}
}

func (c *Catalog) group() {
	c.indexes, c.functions = groupIndexes(c.objects), groupFunctions(c.objects)
	c.groupReferences()
}

func (c *Catalog) matching(keep func(*Object) bool) []*Object {
	var found []*Object
	for _, o := range c.objects {
		if keep(o) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, ByCreation)
	return found
}

// Encode returns an object's stored form.
func Encode(o *Object) ([]byte, error) { return json.Marshal(o) }

// Decode reads what Encode wrote.
func Decode(stored []byte) (*Object, error) {
	o := &Object{}
	if err := json.Unmarshal(stored, o); err != nil {
		return nil, fmt.Errorf("reading the catalog: %w", err)
	}
	o.Link()
	return o, nil
}

// ByCreation orders objects by age.
func ByCreation(a, b *Object) int { return cmp.Compare(a.ID, b.ID) }
