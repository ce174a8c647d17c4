package format

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// TestScripts runs testdata/*.txt; -rewrite regenerates their results. The command "columns" declares fields
// (see declare). Any other names an encoding, with options as arguments, and reads its input as a file, in
// which <CR>, <TAB>, <BOM> and hexadecimal such as <ff> stand for bytes.
func TestScripts(t *testing.T) {
	for _, script := range []string{"json", "json_values", "csv", "csv_header", "csv_untidy", "numbers", "times"} {
		var fields []connectors.Field
		datadriven.RunTest(t, "testdata/"+script+".txt", func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "columns" {
				fields = declare(strings.ReplaceAll(d.Input, "\n", " "))
				return ""
			}
			options := map[string]string{}
			for _, arg := range d.CmdArgs {
				options[arg.Key] = scriptBytes.Replace(strings.Join(arg.Vals, ","))
			}
			decoder, err := NewDecoder(config(d.Cmd, fields, options))
			if err != nil {
				return describe(err)
			}
			return read(t, decoder, fields, []byte(scriptBytes.Replace(d.Input)))
		})
	}
}

var scriptBytes = strings.NewReplacer("<CR>", "\r", "<TAB>", "\t", "<BOM>", byteOrderMark, "<LF>", "\n",
	"<NONE>", "", "<COMMA>", ",", "<QUOTE>", `"`, "<SP>", " ", "<NBSP>", "\u00a0", "<gzip>", "\x1f\x8b\x08", "<00>", "\x00", "<c3>", "\xc3", "<fe>", "\xfe", "<ff>", "\xff")

// declare reads fields written as name:kind, with any of :notnull, :include, :limit=N and :default=TEXT.
func declare(list string) (fields []connectors.Field) {
	for spec := range strings.FieldsSeq(list) {
		parts := strings.Split(spec, ":")
		kind, _ := types.KindNamed(parts[1])
		f := connectors.Field{Column: types.Column{Name: parts[0], Type: kind.Type()}}
		for _, part := range parts[2:] {
			switch name, value, _ := strings.Cut(part, "="); name {
			case "notnull":
				f.NotNull = true
			case "include":
				f.Include = f.Name
			case "default":
				f.Default, f.Optional = &value, true
			case "limit":
				limit, _ := strconv.Atoi(value)
				f.Type.Limited, f.Type.Precision = true, int32(limit)
			}
		}
		fields = append(fields, f)
	}
	return fields
}

func config(encoding string, fields []connectors.Field, options map[string]string) connectors.SourceConfig {
	format := connectors.Format{Envelope: "plain", Encoding: encoding, Options: options}
	return connectors.SourceConfig{Format: format, Fields: fields, Zone: time.UTC}
}

func mustDecoder(t testing.TB, encoding string, fields []connectors.Field, options map[string]string) Decoder {
	t.Helper()
	decoder, err := NewDecoder(config(encoding, fields, options))
	if err != nil {
		t.Fatal(err)
	}
	return decoder
}

func all(fields []connectors.Field) []bool { return slices.Repeat([]bool{true}, len(fields)) }

func describe(err error) string {
	e := pgerr.From(err)
	return strings.TrimSuffix(fmt.Sprintf("ERROR %s: %s\nHINT: %s", e.Code, e.Message, e.Hint), "\nHINT: ")
}

// read renders a file's rows and faults. It also checks that they are the same if the file arrives a byte
// at a time, and that its framing is the same if no column is wanted.
func read(t *testing.T, decoder Decoder, fields []connectors.Field, file []byte) string {
	t.Helper()
	whole := readInSteps(t, decoder, all(fields), file, len(file))
	if trickled := readInSteps(t, decoder, all(fields), file, 1); trickled.content != whole.content {
		t.Errorf("%q whole:\n%s\nbut a byte at a time:\n%s", file, whole.content, trickled.content)
	}
	if bare := readInSteps(t, decoder, make([]bool, len(fields)), file, len(file)); bare.framing != whole.framing {
		t.Errorf("%q with all columns:\n%s\nbut with none:\n%s", file, whole.framing, bare.framing)
	}
	return whole.content
}

type rendering struct{ content, framing string }

func readInSteps(t *testing.T, decoder Decoder, wanted []bool, file []byte, step int) (r rendering) {
	t.Helper()
	var records Records
	start, seen, err := 0, 0, ErrShort
	for errors.Is(err, ErrShort) {
		seen = min(seen+step, len(file))
		records, start, err = decoder.Begin(file[:seen:seen], seen == len(file))
		if seen == len(file) && errors.Is(err, ErrShort) {
			t.Fatalf("Begin wants more than all of %q", file)
		}
	}
	if err != nil {
		return rendering{content: describe(err)}
	}
	for ; start < len(file); seen = min(seen+step, len(file)) {
		end := len(file)
		if seen < len(file) {
			end = start + records.Cut(file[start:seen:seen])
		}
		chunk := slices.Clip(slices.Clone(file[start:end]))
		decoded := records.Decode(chunk, wanted)
		clear(chunk)
		r.add(t, decoded, file[start:end])
		start = end
	}
	return r
}

func (r *rendering) add(t *testing.T, d *Decoded, chunk []byte) {
	row := 0
	addRowsThrough := func(offset int32) {
		for ; row < d.Rows && d.Starts[row] <= offset; row++ {
			r.content += renderRow(d.Columns, row) + "\n"
			r.framing += fmt.Sprintf("row %q\n", chunk[d.Starts[row]:d.Ends[row]])
		}
	}
	for _, f := range d.Faults {
		addRowsThrough(f.Start)
		if err := types.CheckText(f.Message); err != nil {
			t.Errorf("message %q: %v", f.Message, err)
		}
		if f.Row < 0 {
			text := fmt.Sprintf("! %s => %s\n", printable(string(chunk[f.Start:f.End]), 100), f.Message)
			r.content, r.framing = r.content+text, r.framing+text
			continue
		}
		if f.Row != row-1 || f.End != d.Ends[f.Row] || !d.Columns[f.Field].IsNull(f.Row) {
			t.Errorf("fault %+v is not at a NULL in row %d", f, row-1)
		}
		r.content += "  ! " + f.Message + "\n"
	}
	addRowsThrough(int32(len(chunk)))
}

func renderRow(columns []*batch.Vector, row int) string {
	var values []string
	for _, column := range columns {
		switch {
		case column == nil:
			values = append(values, "-")
		case column.IsNull(row):
			values = append(values, "NULL")
		case column.Kind.IsString():
			values = append(values, "'"+printable(column.StringAt(row), 100)+"'")
		default:
			values = append(values, string(codec.TextPrinter(column.Kind, time.UTC)(nil, column, row)))
		}
	}
	return strings.Join(values, " | ")
}

// mixtures returns seeds for fuzzing: files of tokens in random order, led by one of the first two.
func mixtures(tokens ...string) [][]byte {
	random := rand.New(rand.NewPCG(1, 2))
	files := make([][]byte, 300)
	for i := range files {
		files[i] = []byte(tokens[random.IntN(2)])
		for range random.IntN(30) {
			files[i] = append(files[i], tokens[random.IntN(len(tokens))]...)
		}
	}
	return files
}

func TestOnlyTablesTakeChanges(t *testing.T) {
	c := config("json", nil, nil)
	c.Format.Envelope = "upsert"
	if _, err := NewDecoder(c); !pgerr.Is(err, pgerr.FeatureNotSupported) {
		t.Errorf("got %v", err)
	}
}

func TestShortIntegerAgreesWithStrconv(t *testing.T) {
	const digits = "9876543210123456789"
	for length := range len(digits) {
		texts := []string{digits[:length], "-" + digits[:length]}
		for i := range length {
			for _, wrong := range []string{"/", ":", " ", "\xb5", "\xff"} {
				texts = append(texts, digits[:i]+wrong+digits[i+1:length])
			}
		}
		for _, text := range texts {
			want, err := strconv.ParseInt(text, 10, 64)
			got, ok := shortInteger([]byte(text+digits), &cell{end: int32(len(text))})
			if ok != (err == nil && length <= 16) || ok && got != want {
				t.Errorf("%q: got %d, %t", text, got, ok)
			}
		}
	}
}
