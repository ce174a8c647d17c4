package format

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/types"
)

// TestEnvelopes runs scripts like those of TestScripts, in which a field can be marked :key. A command is an envelope,
// with an encoding, perhaps the word file, and options as arguments. Unless it is a file, the input has a message on
// each line, as KEY => VALUE or VALUE alone, and <nil> is a tombstone.
func TestEnvelopes(t *testing.T) {
	for _, script := range []string{"messages", "upsert", "debezium"} {
		var columns string
		datadriven.RunTest(t, "testdata/"+script+".txt", func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "columns" {
				columns = d.Input
				return ""
			}
			c := tableConfig(d.Cmd, d.CmdArgs[0].Key, columns)
			for _, arg := range d.CmdArgs {
				if len(arg.Vals) > 0 {
					c.Format.Options[arg.Key] = arg.Vals[0]
				}
			}
			if d.HasArg("file") {
				decoder, err := NewDecoder(c)
				if err != nil {
					return describe(err)
				}
				return read(t, decoder, c.Fields, []byte(scriptBytes.Replace(d.Input)))
			}
			decoder, err := newMessages(c)
			if err != nil {
				return describe(err)
			}
			return readMessages(t, decoder, c.Fields, parseMessages(d.Input))
		})
	}
}

func tableConfig(envelope, encoding, columns string) connectors.SourceConfig {
	c := config(encoding, declare(columns), map[string]string{})
	for i, spec := range strings.Fields(columns) {
		c.Fields[i].Key = strings.HasSuffix(spec, ":key")
	}
	if c.Format.Envelope = envelope; envelope != plainEnvelope {
		retracts := types.Column{Name: "retracts", Type: types.Bool.Type()}
		c.Fields = append(c.Fields, connectors.Field{Column: retracts, Include: connectors.IncludeRetracts})
	}
	return c
}

func newMessages(c connectors.SourceConfig) (Messages, error) {
	e := map[string]*Encoding{"json": &JSON, "csv": &CSV, "bytes": &Bytes}[c.Format.Encoding]
	if c.Format.Envelope == upsertEnvelope {
		return NewUpsert(e, c)
	}
	return e.NewMessages(c)
}

func parseMessages(input string) (messages []Message) {
	for line := range strings.SplitSeq(input, "\n") {
		var m Message
		line = strings.ReplaceAll(scriptBytes.Replace(line), "<empty>", "")
		if key, value, ok := strings.Cut(line, " => "); ok {
			m.Key, line = []byte(key), value
		}
		if line != "<nil>" {
			m.Value = []byte(line)
		}
		messages = append(messages, m)
	}
	return messages
}

// readMessages renders rows and faults. It also checks that they are the same if each message comes alone, and that
// the same records are broken if no column is wanted.
func readMessages(t *testing.T, decoder Messages, fields []connectors.Field, messages []Message) string {
	t.Helper()
	if err := decoder.Prepare(messages); err != nil {
		t.Fatal(err)
	}
	d := decoder.Decode(messages, all(fields))
	together, apart := renderMessages(t, d, 0), ""
	for i := range messages {
		apart += renderMessages(t, decoder.Decode(messages[i:i+1], all(fields)), int32(i))
	}
	if apart != together {
		t.Errorf("%q together:\n%s\nbut apart:\n%s", messages, together, apart)
	}
	if bare := decoder.Decode(messages, make([]bool, len(fields))); !slices.Equal(bare.Starts, d.Starts) {
		t.Errorf("%q has rows for %v, but with no columns for %v", messages, d.Starts, bare.Starts)
	}
	return together
}

func renderMessages(t *testing.T, d *Decoded, first int32) (text string) {
	row := 0
	addRowsThrough := func(message int32) {
		for ; row < d.Rows && d.Starts[row] <= message; row++ {
			text += fmt.Sprintf("%d: %s\n", first+d.Starts[row], renderRow(d.Columns, row))
		}
	}
	for _, f := range d.Faults {
		addRowsThrough(f.Start)
		switch {
		case types.CheckText(f.Message) != nil:
			t.Errorf("message %q is not text", f.Message)
		case f.Row < 0:
			text += fmt.Sprintf("%d! %s\n", first+f.Start, f.Message)
		case f.Row != row-1 || !d.Columns[f.Field].IsNull(f.Row):
			t.Errorf("fault %+v is not at a NULL in row %d", f, row-1)
		default:
			text += "  ! " + f.Message + "\n"
		}
	}
	addRowsThrough(1 << 30)
	return text
}

// TestDamagedMessages cuts short, and changes a byte of, each message in the scripts.
func TestDamagedMessages(t *testing.T) {
	const replacements = "\"\\\n{}[],:0- \x00\xff"
	damage := func(text []byte, i int) []byte {
		if i >= len(text) {
			return text[:(i-len(text))%(len(text)+1)]
		}
		return slices.Concat(text[:i], []byte{replacements[i%len(replacements)]}, text[i+1:])
	}
	for _, script := range []string{"messages", "upsert", "debezium"} {
		var columns string
		datadriven.RunTest(t, "testdata/"+script+".txt", func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "columns" {
				columns = d.Input
				return d.Expected
			}
			c := tableConfig(d.Cmd, d.CmdArgs[0].Key, columns)
			decoder, err := newMessages(c)
			if err != nil || d.HasArg("file") {
				return d.Expected
			}
			for _, m := range parseMessages(d.Input) {
				var damaged []Message
				for i := range 2 * len(m.Value) {
					damaged = append(damaged, Message{m.Key, damage(m.Value, i)})
				}
				for i := range 2 * len(m.Key) {
					damaged = append(damaged, Message{damage(m.Key, i), m.Value})
				}
				readMessages(t, decoder, c.Fields, damaged)
			}
			return d.Expected
		})
	}
}

func TestFileIsOneValue(t *testing.T) {
	c := config("bytes", declare("content:text"), nil)
	container, err := Bytes.NewContainer(c)
	if err != nil {
		t.Fatal(err)
	}
	open := func(size, from int64) (Blocks, error) {
		return container.Open(io.NewSectionReader(bytes.NewReader([]byte("a\nb\n")), 0, size), from, all(c.Fields))
	}
	for from, want := range []string{`'a\nb\n'`, ""} {
		blocks, _ := open(4, int64(from))
		got := ""
		for block, _ := blocks.Next(); block != nil; block, _ = blocks.Next() {
			got += renderRow(block.Decode().Columns, 0)
		}
		if got != want {
			t.Errorf("from %d: got %s", from, got)
		}
	}
	if _, err := open(maxWholeFile+1, 0); err == nil {
		t.Error("a file over the limit was opened")
	}
}
