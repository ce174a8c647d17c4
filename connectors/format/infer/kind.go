package infer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// A parser takes more than anyone means by its type, such as "on" and "today". So a value must also look the part.
var (
	booleanShape = regexp.MustCompile(`^((?i:true|false)|t|f)$`)
	uuidShape    = regexp.MustCompile(`^(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$`)
	numberShape  = regexp.MustCompile(`^[-+−(]?[.,]?\d[\d.,'’\pZ]*([eE][-+]?\d+)?[-)]?$`)
	notFinite    = regexp.MustCompile(`^(?i)(nan|[-+]?inf(inity)?)$`)
	// codeShape is digits that are no quantity. Nor are those in groupsShape, unless others beside them are shorter.
	codeShape   = regexp.MustCompile(`^([-+]?0\d.*|\+[\d ]{8,})$`)
	groupsShape = regexp.MustCompile(`^\d{3}([ .]\d{3}){2,3}$`)
	dateShape   = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ]+(\d\d?|\pL{3,9})[-/., ]+\d\d(\d\d)?|` +
		`(\pL{3,9},? )?(\pL{3,9}\.? \d\d?|\d\d? \pL{3,9}),? \d{4})($|[ ,T]+\d\d?:\d\d)`)
	zoneShape = regexp.MustCompile(`:\d\d(\.\d+)?( ?[AaPp][Mm])? ?(Z|[-+]\d\d?(:?\d\d)?|\pL{3}\S*)$`)
)

// reader tries types on fields, under one notation.
type reader struct {
	options map[string]string
	zone    *time.Location
}

// reader has the notation that was given, that which has been proposed, and some more.
func (in *inference) reader(more map[string]string) reader {
	r := reader{map[string]string{}, in.config.Zone}
	all := merged(in.declaring(nil).Format.Options, more)
	for _, option := range format.JSON.ReadOptions {
		if text, ok := all[option.Name]; ok {
			r.options[option.Name] = text
		}
	}
	return r
}

// kindOf returns a field's type. If that is text though the values look like something else, doubt says why.
func (r reader) kindOf(f field) (_ types.Kind, doubt string) {
	f = r.withoutNulls(f)
	switch {
	case f.stated != nil:
		return *f.stated, ""
	case len(f.values) == 0:
		return types.Text, "it has no values in the sample."
	case f.some(func(v value) bool { return v.form == nested }), f.all(isDocument):
		return types.JSONBKind, ""
	case f.allMatch(booleanShape) && !f.all(isQuoted):
		return r.first(f, types.Bool)
	case f.allMatch(uuidShape):
		return r.first(f, types.UUIDKind)
	case r.isTime(f):
		return r.timeKind(f)
	case f.isNumber() && f.all(isQuoted):
		return types.Text, "its numbers are in quotes. If they are quantities, declare it as numeric."
	case f.isNumber():
		return r.numberKind(f)
	}
	return types.Text, f.nearMiss()
}

// measureShape is a number with a unit or a currency, or in the digits of another script.
var measureShape = regexp.MustCompile(`^(\p{Sc} ?)?[-+]?\p{Nd}[\p{Nd}.,．]*( ?[%\p{Sc}]| \pL{1,3})?$`)

// nearMiss names a value that keeps a field from being one of numbers or times, if most of the others are.
func (f field) nearMiss() string {
	odd := slices.DeleteFunc(slices.Clone(f.values), func(v value) bool {
		return numberShape.MatchString(v.text) || dateShape.MatchString(v.text)
	})
	if len(odd) == 0 || len(odd)*2 >= len(f.values) && !f.allMatch(measureShape) {
		return ""
	}
	return fmt.Sprintf("it has %.60q, which is not a plain number or date.", odd[0].text)
}

func (r reader) withoutNulls(f field) field {
	if list, ok := r.options["null"]; ok {
		for spelling := range strings.SplitSeq(list, ",") {
			f.values = slices.DeleteFunc(slices.Clone(f.values), func(v value) bool {
				return v.text == strings.TrimSpace(spelling)
			})
		}
	}
	return f
}

func (r reader) isTime(f field) bool {
	if f.allMatch(dateShape) {
		return true
	}
	if r.options["date_format"]+r.options["timestamp_format"] == "" {
		return false
	}
	// An epoch_unit would make a time of every number.
	patterned := reader{merged(r.options, nil), r.zone}
	delete(patterned.options, "epoch_unit")
	kind, _ := patterned.first(f, types.DateKind, types.TimestampKind)
	return kind != types.Text && f.all(func(v value) bool { return strings.ContainsAny(v.text, "0123456789") })
}

// timeKind never chooses a type that would drop a time of day or an offset.
func (r reader) timeKind(f field) (types.Kind, string) {
	if f.someMatch(zoneShape) {
		return r.first(f, types.TimestamptzKind)
	}
	times, _ := r.read(f, types.TimestampKind)
	if f.some(func(v value) bool { return strings.Contains(v.text, ":") }) ||
		slices.ContainsFunc(times, func(t string) bool { return !strings.HasSuffix(t, " 00:00:00") }) {
		return r.first(f, types.TimestampKind)
	}
	return r.first(f, types.DateKind, types.TimestampKind)
}

func (r reader) numberKind(f field) (types.Kind, string) {
	if f.someMatch(notFinite) || f.some(func(v value) bool { return strings.ContainsAny(v.text, "eE") }) {
		return r.first(f, types.Float8, types.NumericKind)
	}
	// bigint would take 12.0, but what is written so is likely to have other fractions.
	numbers, _ := r.read(f, types.NumericKind)
	if slices.ContainsFunc(numbers, func(n string) bool { return strings.Contains(n, ".") }) {
		return types.NumericKind, ""
	}
	return r.first(f, types.Int8, types.NumericKind)
}

// first returns the first of some kinds that takes all of a field's values, or else text and the first refusal.
func (r reader) first(f field, kinds ...types.Kind) (_ types.Kind, refusal string) {
	for _, kind := range kinds {
		_, problem := r.read(f, kind)
		if problem == "" {
			return kind, ""
		}
		refusal = cmp.Or(refusal, problem)
	}
	return types.Text, refusal
}

// read returns a field's values as a column of a kind prints them, or why it refuses one. JSON's strings are converted
// as the fields of CSV are, so its decoder serves for both.
func (r reader) read(f field, kind types.Kind) (printed []string, refusal string) {
	const name = "v"
	decoder, err := format.JSON.NewMessages(connectors.SourceConfig{
		Format: connectors.Format{Envelope: "plain", Encoding: "json", Options: r.options}, Zone: r.zone,
		Fields: []connectors.Field{{Column: types.Column{Name: name, Type: kind.Type()}}},
	})
	if err != nil {
		return nil, err.Error()
	}
	messages := make([]format.Message, len(f.values))
	for i, v := range f.values {
		record := []byte(`{"` + name + `":`)
		if v.form == bare || v.form == quoted {
			record = types.AppendJSONString(record, v.text)
		} else {
			record = append(record, v.text...)
		}
		messages[i].Value = append(record, '}')
	}
	d := decoder.Decode(messages, []bool{true})
	if len(d.Faults) > 0 {
		return nil, strings.Replace(d.Faults[0].Message, `column "`+name+`"`, shortNames.Replace(kind.String()), 1)
	}
	printer := codec.TextPrinter(kind, r.zone)
	for row := range d.Rows {
		if !d.Columns[0].IsNull(row) {
			printed = append(printed, string(printer(nil, d.Columns[0], row)))
		}
	}
	return printed, ""
}

func isQuoted(v value) bool { return v.form == quoted }

func isDocument(v value) bool {
	return v.form == bare && strings.ContainsAny(v.text[:1], "{[") && json.Valid([]byte(v.text))
}

func (f field) isNumber() bool {
	return f.someMatch(numberShape) && !f.someMatch(codeShape) && !f.allMatch(groupsShape) &&
		f.all(func(v value) bool { return numberShape.MatchString(v.text) || notFinite.MatchString(v.text) })
}

func (f field) some(test func(value) bool) bool { return slices.ContainsFunc(f.values, test) }

func (f field) all(test func(value) bool) bool {
	return len(f.values) > 0 && !f.some(func(v value) bool { return !test(v) })
}

func (f field) someMatch(shape *regexp.Regexp) bool {
	return f.some(func(v value) bool { return shape.MatchString(v.text) })
}

func (f field) allMatch(shape *regexp.Regexp) bool {
	return f.all(func(v value) bool { return shape.MatchString(v.text) })
}
