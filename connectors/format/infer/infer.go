// Package infer proposes the columns of a source from a look at what it would read.
//
// A schema is taken at its word. For JSON and CSV, an excerpt is read once (excerpt.go), its fields are named (json.go,
// csv.go), and each gets the first type that all its values look like and that the real decoder then accepts (kind.go),
// under the notation that the values call for (notation.go). What has two readings stays text, with a note.
package infer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// The types rest on maxRecords records, of which maxSample are shown.
const maxRecords, maxSample = 200, 20

const declareHint = "Declare the columns in parentheses after the name."

// Proposal is the result of mr_catalog.infer_columns. No member of its JSON is null.
type Proposal struct {
	Columns    []Column `json:"columns"`
	PrimaryKey []string `json:"primaryKey"`
	// FormatOptions are to be added to those that were given.
	FormatOptions map[string]string `json:"formatOptions"`
	Sample        [][]*string       `json:"sample"`
	Notes         []string          `json:"notes"`
}

// Column has its type as SQL spells it.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// inference is a proposal being made.
type inference struct {
	Proposal
	spec *connectors.Spec
	// config has no fields, and only the options that were given.
	config  connectors.SourceConfig
	isTable bool
	columns []types.Column
}

// NothingToSample is the error for a connector that has neither a schema nor records that can be looked at.
func NothingToSample(connector string) error {
	return pgerr.New(pgerr.FeatureNotSupported, "the connector %s has nothing to infer columns from", connector).
		Hintf(declareHint)
}

// Possible reports why no source of a connector can have its columns inferred, if none can.
func Possible(spec *connectors.Spec) error {
	switch {
	case !spec.Reads():
		return pgerr.Unsupported("a source with the connector %s", spec.Name)
	case spec.Fleeting, spec.Posted, !spec.Formatted && spec.Describe == nil && spec.NewUpstream == nil:
		return NothingToSample(spec.Name)
	}
	return nil
}

// Columns looks at a source, or at that of a table, for which that is Possible. It leaves nothing behind outside.
func Columns(ctx context.Context, spec *connectors.Spec, c connectors.SourceConfig, isTable bool) (*Proposal, error) {
	in := &inference{spec: spec, config: c, isTable: isTable, Proposal: Proposal{
		PrimaryKey: []string{}, FormatOptions: map[string]string{}, Sample: [][]*string{}, Notes: []string{},
	}}
	if err := in.run(ctx); err != nil {
		return nil, err
	}
	for _, column := range in.columns {
		in.Columns = append(in.Columns, Column{column.Name, shortNames.Replace(column.Type.String())})
	}
	if in.hasEnvelope() && len(in.PrimaryKey) == 0 {
		in.notef("FORMAT %s needs a primary key, which the records do not name.", strings.ToUpper(c.Format.Envelope))
	}
	return &in.Proposal, nil
}

var shortNames = strings.NewReplacer(
	"timestamp without time zone", "timestamp", "timestamp with time zone", "timestamptz",
)

func (in *inference) run(ctx context.Context) error {
	if !in.spec.Formatted {
		return in.fromSchema(ctx)
	}
	encoding, err := encodings.Find(in.config.Format.Encoding)
	if err != nil {
		return err
	}
	if err := format.CheckEnvelope(in.declaring(nil)); err != nil {
		return err
	}
	switch {
	case encoding.Describe != nil:
		return in.fromSchema(ctx)
	case encoding == &format.Bytes:
		in.columns = []types.Column{{Name: "payload", Type: types.ByteaKind.Type()}}
		in.notef("ENCODE BYTES has one column, which may also be text. Nothing was read.")
		_, err := in.open(in.declaring(in.columns))
		return err
	}
	return in.fromText(ctx)
}

func (in *inference) hasEnvelope() bool {
	return in.spec.Formatted && in.config.Format.Envelope != "plain"
}

// declaring returns the definition as proposed so far, with some columns. The field that marks a deletion comes last.
func (in *inference) declaring(columns []types.Column) connectors.SourceConfig {
	c := in.config
	c.Format.Options = merged(c.Format.Options, in.FormatOptions)
	for _, column := range columns {
		c.Fields = append(c.Fields, connectors.Field{Column: column, Key: slices.Contains(in.PrimaryKey, column.Name)})
	}
	if in.isTable && (in.hasEnvelope() || in.spec.NewUpstream != nil) {
		retracts := types.Column{Name: connectors.IncludeRetracts, Type: types.Bool.Type()}
		c.Fields = append(c.Fields, connectors.Field{Column: retracts, Include: connectors.IncludeRetracts})
	}
	return c
}

func (in *inference) gives(option string) bool {
	_, given := in.config.Format.Options[option]
	return given
}

func (in *inference) notef(format string, args ...any) {
	in.Notes = append(in.Notes, connectors.ValidText(fmt.Sprintf(format, args...)))
}

// addSample takes the rows of a definition from declaring, but for deletions and those that are spoilt.
func (in *inference) addSample(vectors []*batch.Vector, rows int, spoilt map[int]bool) {
	width := len(in.columns)
	for row := 0; row < rows && len(in.Sample) < maxSample; row++ {
		if spoilt[row] || len(vectors) > width && batch.Fixed[bool](vectors[width])[row] {
			continue
		}
		values := make([]*string, width)
		for i, v := range vectors[:width] {
			if !v.IsNull(row) {
				values[i] = new(string(codec.TextPrinter(v.Kind, in.config.Zone)(nil, v, row)))
			}
		}
		in.Sample = append(in.Sample, values)
	}
}

func (in *inference) noteRejected(count int, first string) {
	if count > 0 {
		in.notef("%d of the sampled records would be rejected. The first: %s", count, first)
	}
}

func merged(a, b map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

func allOf(c connectors.SourceConfig) []bool { return slices.Repeat([]bool{true}, len(c.Fields)) }
