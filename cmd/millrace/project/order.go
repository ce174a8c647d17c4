package project

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

var defaultPath = []string{"public"}

// unit is statements that move together: one declaration, or a whole file whose order matters.
type unit struct {
	// settings are the SETs that came earlier in the file.
	settings, statements []*Statement
	// defines have their schemas filled in. Each of needs lists what one name could mean, in the order of the path.
	defines []name
	needs   [][]name
	state   int
}

// The states of a unit.
const (
	waiting = iota
	placing
	placed
)

// byDependency returns the statements of some files so that each comes after those that define what it names, and
// otherwise as they were written. What defines nothing, such as an INSERT, comes last, but CREATE ROLE first. A SET
// lasts to the end of its file, wherever those statements go.
func byDependency(files []*File) []*Statement {
	o := ordering{definers: map[name][]*unit{}}
	var broken, roles, defining, others []*unit
	for _, f := range files {
		for _, u := range unitsOf(f) {
			for _, n := range u.defines {
				o.definers[n] = append(o.definers[n], u)
			}
			// Only a guess is known of what a broken statement defines, so it goes before all that might need it.
			switch _, isIndex := u.statements[0].Node.(*pg.IndexStmt); {
			case slices.ContainsFunc(u.statements, func(s *Statement) bool { return s.Err != nil }):
				broken = append(broken, u)
			case u.defines == nil && u.statements[0].createsRole():
				roles = append(roles, u)
			case u.defines != nil || isIndex:
				defining = append(defining, u)
			default:
				others = append(others, u)
			}
		}
	}
	for _, u := range slices.Concat(broken, roles, defining, others) {
		o.place(u)
	}
	return o.sequence
}

func unitsOf(f *File) (units []*unit) {
	statements := f.whole()
	isScript := slices.ContainsFunc(statements, (*Statement).dependsOnOrder)
	var settings []*Statement
	path := defaultPath
	for i, s := range statements {
		if i == 0 || !isScript {
			units = append(units, &unit{settings: settings})
		}
		u := units[len(units)-1]
		u.add(s, path)
		if set, ok := s.Node.(*pg.VariableSetStmt); ok {
			settings, path = append(slices.Clip(settings), s), pathAfter(set, path)
		}
	}
	return units
}

// dependsOnOrder reports whether a statement means something else once it is moved past others.
func (s *Statement) dependsOnOrder() bool {
	return s.controlsTransaction() || s.alters != nil || s.drops != nil
}

func (s *Statement) createsRole() bool {
	_, creates := s.Node.(*pg.CreateRoleStmt)
	return creates
}

func (s *Statement) controlsTransaction() bool {
	_, controls := s.Node.(*pg.TransactionStmt)
	return controls
}

func pathAfter(set *pg.VariableSetStmt, path []string) []string {
	switch {
	case set.Name != "search_path" && set.Kind != pg.VariableSetKind_VAR_RESET_ALL:
		return path
	case set.Kind != pg.VariableSetKind_VAR_SET_VALUE:
		return defaultPath
	}
	var next []string
	for _, argument := range set.Args {
		if schema := argument.GetAConst().GetSval().GetSval(); schema != "$user" {
			next = append(next, schema)
		}
	}
	return next
}

// add takes in a statement that runs under a search path.
func (u *unit) add(s *Statement, path []string) {
	u.statements = append(u.statements, s)
	for _, schema := range path {
		u.needs = append(u.needs, []name{{namespace: schemas, text: schema}})
	}
	for _, n := range s.needs {
		u.needs = append(u.needs, n.meanings(path))
	}
	for _, n := range s.defines {
		if meanings := n.meanings(path); meanings != nil {
			u.defines = append(u.defines, meanings[0])
		}
	}
}

// meanings returns a name in each schema in which it is looked for.
func (n name) meanings(path []string) (all []name) {
	if n.schema != "" || n.namespace == schemas {
		return []name{n}
	}
	for _, schema := range path {
		all = append(all, name{n.namespace, schema, n.text})
	}
	return all
}

// ordering is a depth-first topological sort.
type ordering struct {
	definers map[name][]*unit
	// open lists the units being placed, each needed by the one before.
	open     []*unit
	sequence []*Statement
}

func (o *ordering) place(u *unit) {
	if u.state == placing {
		refuseCycle(o.open[slices.Index(o.open, u):])
	}
	if u.state != waiting {
		return
	}
	u.state, o.open = placing, append(o.open, u)
	for _, meanings := range u.needs {
		for _, definer := range o.definersOf(meanings, u) {
			o.place(definer)
		}
	}
	u.state, o.open = placed, o.open[:len(o.open)-1]
	statements := slices.Concat(u.settings, u.statements)
	o.sequence = append(o.sequence, statements...)
	for _, s := range statements {
		if _, sets := s.Node.(*pg.VariableSetStmt); sets {
			o.sequence = append(o.sequence, s.File.implied(int(s.start), "RESET ALL"))
			break
		}
	}
}

// definersOf returns the other units that define the first of some names that any does.
func (o *ordering) definersOf(meanings []name, user *unit) []*unit {
	for _, n := range meanings {
		others := slices.DeleteFunc(slices.Clone(o.definers[n]), func(u *unit) bool { return u == user })
		if len(others) > 0 {
			return others
		}
	}
	return nil
}

// refuseCycle fails the last of some units that each need the next, and it the first. A cycle through a whole file or a
// function, which may be another overload, need not be real, so binding is left to judge that.
func refuseCycle(cycle []*unit) {
	last := cycle[len(cycle)-1]
	var names []string
	for _, u := range append([]*unit{last}, cycle...) {
		if len(u.statements) > 1 || u.defines == nil || u.defines[0].namespace == functions {
			return
		}
		names = append(names, u.defines[0].text)
	}
	last.statements[0].Err = pgerr.New(pgerr.InvalidObjectDefinition, "%q depends on itself", names[0]).
		Detailf("%s needs %s.", names[0], strings.Join(names[1:], ", which needs "))
}
