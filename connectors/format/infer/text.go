package infer

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// These are PostgreSQL's limits. A longer name would be cut short, and then match no field.
const maxColumns, maxNameBytes = 1600, 63

const charsetHint = "If the file is not in UTF-8, give its encoding after ENCODE, as in (encoding = 'windows-1252')."

// field is what the records have under one name.
type field struct {
	name string
	// values leaves out nulls.
	values []value
	// stated is the type that the records themselves give the field, if they do.
	stated *types.Kind
}

type value struct {
	text string
	form form
}

// form is what the encoding says of a value's type.
type form uint8

const (
	// bare is a field of CSV, of which it says nothing.
	bare form = iota
	// The rest are JSON's: a string, a number or boolean, and an array or object.
	quoted
	literal
	nested
)

// fromText infers the columns of JSON or CSV.
func (in *inference) fromText(ctx context.Context) error {
	e, err := in.readExcerpt(ctx)
	if err == nil {
		err = in.fromExcerpt(e)
	}
	if err != nil && e != nil && e.file != "" {
		return pgerr.From(err).Wheref("file %q", e.file)
	}
	return err
}

func (in *inference) fromExcerpt(e *excerpt) error {
	find := in.jsonFields
	if in.config.Format.Encoding == "csv" {
		find = in.csvFields
	}
	fields, err := find(e)
	if err != nil {
		return err
	}
	in.chooseNotation(fields)
	r := in.reader(nil)
	for _, f := range fields {
		kind, doubt := r.kindOf(f)
		if doubt != "" {
			in.notef("Column %q is text: %s", f.name, doubt)
		}
		in.columns = append(in.columns, types.Column{Name: f.name, Type: kind.Type()})
	}
	return in.verify(e)
}

// verify reads the excerpt as proposed, for the sample. A column that refuses a value there after all becomes text.
func (in *inference) verify(e *excerpt) error {
	d, err := e.decode(in.declaring(in.columns))
	if err != nil {
		return err
	}
	spoilt, records := map[int]bool{}, map[int32]bool{}
	for _, f := range d.Faults {
		if f.Field >= 0 && in.columns[f.Field].Type.Kind != types.Text {
			in.columns[f.Field].Type = types.Text.Type()
			in.notef("Column %q is text: %s", in.columns[f.Field].Name, f.Message)
			return in.verify(e)
		}
		spoilt[f.Row], records[f.Start] = true, true
	}
	if len(d.Faults) > 0 {
		in.noteRejected(len(records), d.Faults[0].Message)
		if !e.isUTF8() {
			in.notef(charsetHint)
		}
	}
	in.addSample(d.Columns, d.Rows, spoilt)
	return nil
}

// isUTF8 allows for a character that the cut has halved.
func (e *excerpt) isUTF8() bool {
	return utf8.Valid(e.text[:bytes.LastIndexAny(e.text, "\r\n")+1])
}

// nameColumns gives columns of text the names of some fields, as a user would declare them. A field whose name no
// column can have gets the empty one.
func (in *inference) nameColumns(names []string) ([]types.Column, error) {
	if len(names) > maxColumns {
		return nil, pgerr.New(pgerr.TooManyColumns, "the records have more than %d fields", maxColumns).Hintf(declareHint)
	}
	columns := make([]types.Column, len(names))
	for i, name := range names {
		columns[i].Type = types.Text.Type()
		switch name = strings.TrimSpace(name); {
		case !utf8.ValidString(name):
			return nil, pgerr.New(pgerr.CharacterNotInRepertoire, "the name %q is not valid UTF-8", name).Hintf(charsetHint)
		case name == "":
		case slices.ContainsFunc(columns[:i], func(c types.Column) bool { return c.Name == name }):
			return nil, pgerr.New(pgerr.DuplicateColumn, "more than one field is named %q", name).
				Hintf("Rename one of them in the file.")
		case len(name) > maxNameBytes || strings.ContainsRune(name, 0):
			in.notef("The field %.80q is left out: a column's name has at most %d bytes, none of them NUL.",
				name, maxNameBytes)
		default:
			columns[i].Name = name
		}
	}
	if !slices.ContainsFunc(columns, func(c types.Column) bool { return c.Name != "" }) {
		return nil, pgerr.New(pgerr.BadCopyFileFormat, "the records have no field that a column could be named for").
			Hintf(declareHint)
	}
	return format.FoldNames(columns), nil
}

// errUnreadable explains why an excerpt gave no rows.
func errUnreadable(d *format.Decoded) error {
	if len(d.Faults) == 0 {
		return errNoRecords
	}
	return pgerr.New(pgerr.BadCopyFileFormat, "none of the first records can be read").
		Detailf("The first: %s", d.Faults[0].Message)
}
