package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	byteOrderMark = "\uFEFF"
	blanks        = " \t\r\n"
)

// IsSpec reports whether text is meant as a spec, and not as SQL.
func IsSpec(text string) bool {
	return strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(text, byteOrderMark), blanks), "{")
}

// Parse reads a spec, checking only its JSON, its keys and its version. The error is a *pgerr.Error.
func Parse(text string) (*Spec, error) {
	if err := types.CheckText(text); err != nil {
		return nil, pgerr.From(err)
	}
	if rest, ok := strings.CutPrefix(text, byteOrderMark); ok {
		text = strings.Repeat(" ", len(byteOrderMark)) + rest
	}
	spec := new(Spec)
	err := json.Unmarshal([]byte(text), spec)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, "the spec is not JSON: %v", syntax).
			At(max(int32(syntax.Offset)-1, 0))
	}
	// Another version may have other keys, so it is the first thing to report.
	f := &form{text: text, decoder: json.NewDecoder(strings.NewReader(text))}
	f.decoder.UseNumber()
	misfit := f.check("", reflect.TypeFor[Spec]())
	switch {
	case spec.Version != Version && spec.Version != 0:
		return nil, pgerr.Unsupported("version %d of the pipeline spec", spec.Version).At(f.version).
			Hintf("This release reads version %d.", Version)
	case misfit != nil:
		return nil, misfit
	case err != nil:
		return nil, invalid("the spec cannot be read: %v", err).At(0)
	case spec.Version == 0:
		return nil, invalid("the spec has no version").At(f.version).Hintf(`Write "version": %d.`, Version)
	}
	for i, n := range spec.Nodes {
		n.Offset = f.nodes[i]
	}
	return spec, nil
}

// form checks valid JSON against the types of a Spec. The library would accept a key in another case, or twice, and
// does not say where an unknown one is.
type form struct {
	text    string
	decoder *json.Decoder
	// version and nodes are where those were found.
	version int32
	nodes   []int32
}

func (f *form) next() (json.Token, int32) {
	rest := strings.TrimLeft(f.text[f.decoder.InputOffset():], blanks+",:")
	token, _ := f.decoder.Token() // the text is valid
	return token, int32(len(f.text) - len(rest))
}

// check reads the next value, which is to have a type.
func (f *form) check(path string, t reflect.Type) *pgerr.Error {
	token, offset := f.next()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if path == "version" {
		f.version = offset
	} else if t == reflect.TypeFor[Node]() {
		f.nodes = append(f.nodes, offset)
	}
	found, wanted := describeToken(token), describeType(t)
	if t == reflect.TypeFor[Value]() && found != "an object" {
		if found != "an array" && found != "null" {
			return nil
		}
		wanted = `a string, a number, a boolean or {"secret": name}`
	}
	if found != wanted {
		return invalid("%s must be %s, not %s", place(path), wanted, found).At(offset)
	}
	switch t.Kind() {
	case reflect.Slice:
		for i := 0; f.decoder.More(); i++ {
			if err := f.check(fmt.Sprintf("%s[%d]", path, i), t.Elem()); err != nil {
				return err
			}
		}
		f.next()
	case reflect.Struct, reflect.Map:
		return f.members(path, t)
	case reflect.Int, reflect.Float64:
		if json.Unmarshal([]byte(token.(json.Number)), reflect.New(t).Interface()) != nil {
			return invalid("%s cannot be %s", path, token).At(offset)
		}
	}
	return nil
}

// members reads the rest of an object.
func (f *form) members(path string, t reflect.Type) *pgerr.Error {
	fields, seen := fieldsOf(t), map[string]bool{}
	for f.decoder.More() {
		token, offset := f.next()
		key := token.(string)
		field, known := fields[key]
		switch {
		case seen[key]:
			return invalid("%s has the key %q twice", place(path), key).At(offset)
		case t.Kind() == reflect.Map:
			field.Type = t.Elem()
		case !known:
			keys := slices.Sorted(maps.Keys(fields))
			return invalid("unknown key %q in %s", key, place(path)).At(offset).
				Hintf("The keys are %s.", strings.Join(keys, ", ")).Suggest(key, keys)
		}
		seen[key] = true
		if err := f.check(strings.TrimPrefix(path+"."+key, "."), field.Type); err != nil {
			return err
		}
	}
	f.next()
	return nil
}

// fieldsOf returns the fields of a struct by their keys, and none for another type.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "-" {
			fields[key] = field
		}
	}
	return fields
}

func place(path string) string {
	if path == "" {
		return "the spec"
	}
	return path
}

func describeToken(token json.Token) string {
	switch token {
	case nil:
		return "null"
	case json.Delim('{'):
		return "an object"
	case json.Delim('['):
		return "an array"
	}
	if _, ok := token.(json.Number); ok {
		return "a number"
	}
	return describeType(reflect.TypeOf(token))
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "a boolean"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a number"
}

func invalid(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidObjectDefinition, format, args...)
}
