// Package settings is a session's configuration parameters. A Values never changes: SET makes a new one,
// so a transaction undoes its SETs by keeping the old, and a plan is good while the pointer is the same.
package settings

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Values is the value of every parameter, as text and, where the engine acts on it, parsed.
type Values struct {
	text map[string]string
	// Reported holds the parameters that the protocol announces, by their usual spelling.
	Reported map[string]string

	Identity
	Zone                          *time.Location
	SearchPath                    []string
	StatementTimeout, LockTimeout time.Duration
	IdleInTransactionTimeout      time.Duration
	IdleSessionTimeout            time.Duration
	// RestrictsViews and RestrictsSources keep queries from reading plain views and sources.
	RestrictsViews, RestrictsSources bool
	// DefersBodies says that the client expects a function's body to go unchecked.
	DefersBodies bool
	// Quiet and Silent leave out notices and warnings.
	Quiet, Silent bool
	// Isolation and ReadOnly are the defaults for transactions.
	Isolation Isolation
	ReadOnly  bool
}

// Defaults returns the values that a session starts from.
func Defaults() *Values {
	v := &Values{text: map[string]string{}, Reported: map[string]string{}}
	for _, p := range parameters {
		// Every default is valid.
		_ = v.assign(p, p.initial)
	}
	return v
}

// Get returns a parameter's usual spelling and its value.
func (v *Values) Get(name string) (spelling, value string, err error) {
	p, err := find(name)
	value, isSet := v.text[strings.ToLower(name)]
	if err == nil && !isSet {
		err = unrecognized(name)
	}
	return p.name, value, err
}

// Set returns a copy with one parameter changed.
func (v Values) Set(name, value string) (*Values, error) {
	p, err := find(name)
	if err != nil {
		return nil, err
	}
	if p.parse == nil {
		return nil, pgerr.New(pgerr.CantChangeRuntimeParam, "parameter %q cannot be changed", p.name)
	}
	v.text, v.Reported = maps.Clone(v.text), maps.Clone(v.Reported)
	return &v, v.assign(p, value)
}

// Serving returns a copy with the values of the parameters that describe the server, which no session can change.
func (v Values) Serving(facts map[string]string) *Values {
	v.text = maps.Clone(v.text)
	maps.Copy(v.text, facts)
	return &v
}

func (v *Values) assign(p parameter, value string) error {
	if p.parse != nil {
		canonical, err := p.canonical(v, value)
		if allowed, ok := errors.AsType[unsupportedValue](err); ok {
			return pgerr.Unsupported("%s = %q", p.name, value).Hintf("It can be %v.", allowed)
		}
		if err != nil {
			return p.refusal(value, err)
		}
		value = canonical
	}
	if v.text[strings.ToLower(p.name)] = value; p.reported {
		v.Reported[p.name] = value
	}
	return nil
}

// Names returns the name of every parameter, in order.
func (v *Values) Names() []string { return slices.Sorted(maps.Keys(v.text)) }

func find(name string) (parameter, error) {
	for _, p := range parameters {
		if strings.EqualFold(p.name, name) {
			return p, nil
		}
	}
	if strings.Contains(name, ".") {
		// As in PostgreSQL, a name with a dot is the user's own.
		return parameter{name: name, domain: text, parse: anyText}, nil
	}
	return parameter{}, unrecognized(name)
}

func unrecognized(name string) error {
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = p.name
	}
	return pgerr.New(pgerr.UndefinedObject, "unrecognized configuration parameter %q", name).Suggest(name, names)
}
