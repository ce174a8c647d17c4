package settings

import (
	"strconv"
	"time"
)

// Listing describes a parameter for SHOW ALL and pg_settings.
type Listing struct {
	Name, Doc string
	// Kind is bool, enum, integer or string. Least and Most bound an integer, and an enum has Choices.
	Kind, Unit  string
	Least, Most int
	Choices     []string
	// Fixed says that no session can change it.
	Fixed   bool
	Default string
}

// List describes the parameters, in order of name. As in PostgreSQL, the user's own are not among them.
func List() (all []Listing) {
	for _, p := range parameters {
		if d := p.domain; !p.hidden {
			all = append(all, Listing{
				Name: p.name, Doc: p.doc, Kind: d.kind, Unit: d.unit, Least: d.least, Most: d.most, Choices: d.choices,
				Fixed: p.parse == nil && !p.ofTransaction, Default: p.initial,
			})
		}
	}
	return all
}

// InUnit turns a value as SHOW spells it into a bare number of the parameter's unit, if that has one.
func (l Listing) InUnit(value string) string {
	unit, measured := map[string]time.Duration{"ms": time.Millisecond, "s": time.Second}[l.Unit]
	if d, err := parseDuration(value); measured && err == nil {
		return strconv.Itoa(int(d / unit))
	}
	return value
}
