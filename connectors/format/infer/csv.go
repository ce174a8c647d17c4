package infer

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/types"
)

// remedies are the options that let more records of an untidy file be read.
var remedies = []struct{ option, value, note string }{
	{"trailing_delimiter", "true", "Records end in a delimiter that the header lacks."},
	{"total_rows", "skip", "A row that looks like a total of others is skipped."},
}

func (in *inference) csvFields(e *excerpt) ([]field, error) {
	names, err := in.csvNames(e)
	if err != nil {
		return nil, err
	}
	columns, err := in.nameColumns(names)
	if err != nil {
		return nil, err
	}
	columns = slices.DeleteFunc(columns, func(c types.Column) bool { return c.Name == "" })
	d, err := e.decode(in.declaring(columns))
	if err != nil {
		return nil, err
	}
	for _, r := range remedies {
		if len(d.Faults) == 0 || in.gives(r.option) {
			continue
		}
		c := in.declaring(columns)
		c.Format.Options[r.option] = r.value
		if mended, err := e.decode(c); err == nil && len(mended.Faults) < len(d.Faults) {
			d, in.FormatOptions[r.option] = mended, r.value
			in.notef("%s", r.note)
		}
	}
	if d.Rows == 0 {
		return nil, errUnreadable(d)
	}
	fields := make([]field, len(columns))
	for i, c := range columns {
		fields[i].name = c.Name
		for row := range d.Rows {
			if v := d.Columns[i]; !v.IsNull(row) && strings.TrimSpace(v.StringAt(row)) != "" {
				fields[i].values = append(fields[i].values, value{strings.TrimSpace(v.StringAt(row)), bare})
			}
		}
	}
	return fields, nil
}

// csvNames settles the delimiter and the header, and returns the names of the fields, less an envelope's op.
func (in *inference) csvNames(e *excerpt) (names []string, _ error) {
	text, options := e.text, in.config.Format.Options
	for _, m := range e.messages {
		text = append(append(text, bytes.TrimRight(m.Value, "\r\n")...), '\n')
	}
	splittings, err := format.SplitCSV(text, options, maxRecords)
	if err != nil {
		return nil, err
	}
	t := likeliestTable(splittings)
	if len(t.records) == 0 {
		return nil, errNoRecords
	}
	if t.delimiter != ',' && !in.gives("delimiter") {
		in.FormatOptions["delimiter"] = strings.ReplaceAll(string(t.delimiter), "\t", `\t`)
	}
	heading, inFile := t.heading(), e.file != ""
	positional := format.IsPositional("csv", options, inFile)
	if !positional && !in.gives("header") && !in.gives("without_header") && slices.ContainsFunc(heading, isDatum) {
		positional, in.FormatOptions["header"] = true, "false"
		in.notef("The first row looks like data. If it names the columns, add the option header = true.")
	}
	enveloped := inFile && in.hasEnvelope()
	if positional {
		for i := range t.width {
			names = append(names, fmt.Sprint("column", i+1))
		}
		if enveloped {
			names = names[:t.width-1]
		}
		return names, nil
	}
	for i, name := range heading {
		switch name = strings.TrimSpace(name); {
		case name == "" && i < extentOf(heading):
			in.notef("Field %d has no heading, and is left out.", i+1)
		case !enveloped || !strings.EqualFold(name, "op"):
			names = append(names, name)
		}
	}
	return names, nil
}

var (
	figures = regexp.MustCompile(`^[-+]?\d[-+\d.,:/ TZ]*$`)
	year    = regexp.MustCompile(`^(19|20)\d\d$`)
)

// isDatum reports whether a field is a number or a time, other than a year, which often heads a column.
func isDatum(text string) bool { return figures.MatchString(text) && !year.MatchString(text) }

// table is CSV under one delimiter. Its width is the commonest, and agreeing counts the records that have it.
type table struct {
	delimiter       byte
	records         [][]string
	width, agreeing int
}

// likeliestTable chooses the delimiter that gives the most records one width. The first wins a tie.
func likeliestTable(splittings []format.Splitting) table {
	var tables []table
	for _, s := range splittings {
		tables = append(tables, newTable(s))
	}
	return slices.MaxFunc(tables, func(a, b table) int { return cmp.Or(a.agreeing-b.agreeing, a.width-b.width) })
}

func newTable(s format.Splitting) table {
	records := slices.DeleteFunc(s.Records, func(r []string) bool { return extentOf(r) == 0 })
	t := table{delimiter: s.Delimiter, records: records, width: 1}
	counts := map[int]int{}
	for _, r := range records {
		counts[len(r)]++
		if len(r) > 1 && counts[len(r)] > t.agreeing {
			t.width, t.agreeing = len(r), counts[len(r)]
		}
	}
	// Titles have one field, but so has a file of one column, in which a few values may hold the delimiter.
	if t.agreeing > 0 && len(records[0]) == 1 && (t.agreeing == 1 || t.agreeing*2 < counts[1]) {
		t.width, t.agreeing = 1, 0
	}
	return t
}

// heading returns the first record that reaches as far as nearly all do, which a title does not.
func (t table) heading() []string {
	var extents []int
	for _, r := range t.records {
		if len(r) == t.width {
			extents = append(extents, extentOf(r))
		}
	}
	if len(extents) == 0 {
		return t.records[0]
	}
	slices.Sort(extents)
	usual := extents[len(extents)*9/10]
	return t.records[slices.IndexFunc(t.records, func(r []string) bool { return extentOf(r) >= usual })]
}

// extentOf counts a record's fields, up to the last that is not blank.
func extentOf(record []string) int {
	n := len(record)
	for n > 0 && strings.TrimSpace(record[n-1]) == "" {
		n--
	}
	return n
}
