package pipeline

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Options is a list of options, by name.
type Options map[string]Value

// Value is the value of an option. One of its fields is set.
type Value struct {
	// Constant is a string, a json.Number or a bool.
	Constant any `json:"-"`
	// Secret is the name of a secret, as SQL spells it.
	Secret string `json:"secret,omitzero"`
	// Variable is the name of a string that Bind supplies.
	Variable string `json:"variable,omitzero"`
}

// indirect is a Value without its methods.
type indirect Value

// MarshalJSON writes a constant as itself, and any other value as an object.
func (v Value) MarshalJSON() ([]byte, error) {
	var value any = indirect(v)
	if v.Constant != nil {
		value = v.Constant
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // that is for the caller's encoder to choose
	err := encoder.Encode(value)
	return text.Bytes(), err
}

// UnmarshalJSON keeps the digits of a number as they are written.
func (v *Value) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if bytes.HasPrefix(text, []byte("{")) {
		return decoder.Decode((*indirect)(v))
	}
	return decoder.Decode(&v.Constant)
}

// Bind gives each option of the form {"variable": name} its string. Translate reports those that are left.
func (s *Spec) Bind(vars map[string]string) {
	bind := func(options Options) {
		for name, v := range options {
			if value, ok := vars[v.Variable]; ok && v.Variable != "" && v.Secret == "" {
				options[name] = Value{Constant: value}
			}
		}
	}
	for _, n := range s.Nodes {
		bind(n.Props.Options)
		if n.Props.Format != nil {
			bind(n.Props.Format.Options)
		}
	}
}

// elsewhere says where the options go that are not written among the others.
var elsewhere = map[string]string{
	"connector":             `Write it as the prop "connector".`,
	parser.ConnectionOption: `Write it as the prop "connection".`,
	parser.AfterOption:      `Write it in the spec's "waitFor".`,
}

// assignments returns options as SQL, in the order of their names.
func (w *writer) assignments(path string, options Options) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		lower := strings.ToLower(name)
		if hint, ok := elsewhere[lower]; ok {
			w.fail(invalid("%s cannot have %q", path, name).Hintf("%s", hint))
		} else if slices.Contains(strings.Split(name, "."), "") {
			w.fail(invalid("%s: %q is not the name of an option", path, name))
		} else {
			list = append(list, parser.Assignment(lower, w.value(path+"."+name, options[name])))
		}
	}
	return list
}

func (w *writer) value(path string, v Value) string {
	switch constant := v.Constant.(type) {
	case string:
		return parser.QuoteString(constant)
	case bool:
		return strconv.FormatBool(constant)
	case json.Number:
		if _, err := json.Marshal(constant); err == nil {
			return constant.String()
		}
	}
	switch {
	case v.Secret != "" && v.Variable == "":
		return "SECRET " + w.object(path, v.Secret)
	case v.Variable != "" && v.Secret == "":
		w.fail(pgerr.New(pgerr.UndefinedParameter, "%s: variable %q is not set", path, v.Variable).
			Hintf(`On the command line, give --var %s=VALUE. Elsewhere use a secret: {"secret": "name"}.`, v.Variable))
	default:
		w.fail(invalid("%s must name either a secret or a variable", path))
	}
	return ""
}
