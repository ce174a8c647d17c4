package project

import (
	"maps"
	"regexp"
	"slices"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Fallout follows which objects are not as the statements meant them to be, so as to tell an error of a statement's
// own from one that an earlier failure has caused. It goes by names alone. The zero value is ready for use.
type Fallout struct{ fates map[string]fate }

type fate int

const (
	unknown fate = iota
	sound
	// A missing object was not created, a stale one not changed or replaced, and a lingering one not dropped.
	missing
	stale
	lingering
)

// Clone returns a copy that goes its own way.
func (f *Fallout) Clone() Fallout { return Fallout{maps.Clone(f.fates)} }

// Succeeded notes a statement that has had its effect.
func (f *Fallout) Succeeded(s *Statement) {
	for _, n := range s.drops {
		delete(f.fates, n.text)
	}
	f.set(s.defines, sound)
}

// Failed notes a statement that has had none, and reports whether an earlier failure explains its error.
func (f *Fallout) Failed(s *Statement, err *pgerr.Error) (explained bool) {
	explained = s.Err == nil && f.explains(s, err)
	f.set(s.defines, missing)
	if _, onlyOptions := s.Node.(*parser.Alter); !onlyOptions {
		f.set(s.alters, missing)
	}
	f.set(s.drops, lingering)
	return explained
}

func (f *Fallout) set(names []name, to fate) {
	if f.fates == nil {
		f.fates = map[string]fate{}
	}
	for _, n := range names {
		switch was := f.fates[n.text]; {
		case to == missing && was != unknown && was != missing:
			f.fates[n.text] = stale
		case to != lingering || was != missing && was != unknown:
			f.fates[n.text] = to
		}
	}
}

func (f *Fallout) explains(s *Statement, err *pgerr.Error) bool {
	has := func(wanted fate) func(name) bool { return func(n name) bool { return f.fates[n.text] == wanted } }
	switch err.Code {
	case pgerr.UndefinedTable, pgerr.UndefinedObject, pgerr.UndefinedFunction, pgerr.InvalidSchemaName:
		// One that is stale may have a namesake in another schema, or be another overload.
		return slices.ContainsFunc(s.needs, func(n name) bool {
			return (has(missing)(n) || has(stale)(n)) && mentions(err.Message, n.text)
		})
	case pgerr.UndefinedColumn:
		return slices.ContainsFunc(s.needs, has(stale))
	case pgerr.DuplicateTable, pgerr.DuplicateObject, pgerr.DuplicateFunction, pgerr.DuplicateSchema:
		return slices.ContainsFunc(s.defines, has(lingering))
	case pgerr.DependentObjectsStillExist:
		for text, fate := range f.fates {
			if fate == lingering && mentions(err.Detail, text) {
				return true
			}
		}
	}
	return false
}

func mentions(message, name string) bool {
	// A name that is not UTF-8 is no pattern, and is in no message.
	found, _ := regexp.MatchString(`[". ]`+regexp.QuoteMeta(name)+`[".( ]`, message)
	return found
}
