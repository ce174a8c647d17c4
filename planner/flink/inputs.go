package flink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// Direct says how Flink could read a source itself, to judge by the connector, and for a topic which that is.
type Direct func(source *catalog.Object) (_ script.Reader, topic string)

// input is a relation, which is read once however many scans it has. The one with no relation has a single row.
type input struct {
	script.Input
	relation *catalog.Object
	// ordinals lists the columns that are read. Their names are numbered from firstColumn, across all inputs.
	ordinals    []int
	firstColumn int
	topic       string
}

// gatherInputs finds the relations that a plan reads, and returns a scan of each that must be relayed.
func (t *translator) gatherInputs(root logical.Node, direct Direct) (relayed []logical.Node) {
	logical.WalkAll(root, func(n logical.Node) {
		if scan, ok := n.(*logical.Scan); ok {
			in := t.inputOf(scan.Relation)
			in.ordinals = append(in.ordinals, scan.Ordinals...)
		}
	})
	columns := 0
	for _, in := range t.inputs {
		if in.relation == catalog.Rejections {
			t.refuse("reading mr_catalog.rejected_rows")
		}
		if in.relation.Kind == catalog.Source && in.isPlain() {
			in.Reader, in.topic = direct(in.relation)
		}
		if w := in.relation.Watermark; in.Reader != script.Relay && w != nil {
			in.ordinals = append(in.ordinals, w.Column)
		}
		in.ordinals = slices.Compact(slices.Sorted(slices.Values(in.ordinals)))
		if in.firstColumn, columns = columns, columns+len(in.ordinals); in.Reader == script.Relay {
			relayed = append(relayed, t.relay(in))
			in.Port = len(relayed)
		} else {
			in.describeSource()
		}
	}
	return relayed
}

func (t *translator) inputOf(relation *catalog.Object) *input {
	i := slices.IndexFunc(t.inputs, func(in *input) bool {
		return in.relation == relation || in.relation != nil && relation != nil && in.relation.ID == relation.ID
	})
	if i >= 0 {
		return t.inputs[i]
	}
	in := &input{Input: script.Input{Name: "one_row", Reader: script.Relay, Time: -1}, relation: relation}
	if relation != nil {
		in.Name, in.Retracts = identifier(relation.Name, fmt.Sprint("in", len(t.inputs))), !relation.AppendOnly
	}
	t.inputs = append(t.inputs, in)
	return in
}

func (t *translator) relay(in *input) *logical.Scan {
	scan, ids := &logical.Scan{Relation: in.relation, Ordinals: in.ordinals}, &logical.IDs{}
	for _, ordinal := range in.ordinals {
		c := in.relation.Columns[ordinal]
		t.checkCarried(c.Type)
		scan.Output = append(scan.Output, ids.New(c.Name, c.Type))
		in.Columns = append(in.Columns, script.Column{Name: in.nameAt(ordinal), Kind: c.Type.Kind})
	}
	return scan
}

func (in *input) nameAt(ordinal int) string {
	number := in.firstColumn + slices.Index(in.ordinals, ordinal)
	return identifier(in.relation.Columns[ordinal].Name, fmt.Sprint("c", number))
}

// checkCarried refuses a type whose text would not give the value back.
func (t *translator) checkCarried(of types.Type) {
	if kind, _ := of.Kind.Element(); kind.IsEnum() || kind.IsReg() || kind == types.RecordKind || kind == types.Void {
		t.refuse("a value of type %s", of)
	}
}

// isPlain reports whether the runner can decode all that is needed of a source.
func (in *input) isPlain() bool {
	o := in.relation
	zone, err := types.LoadZone(o.Zone)
	isPlain := func(ordinal int) bool {
		switch c := o.Columns[ordinal]; {
		case c.Generated != nil || c.Default != nil || c.Include != "":
			return false
		case c.Type.Kind == types.NumericKind || c.Type.Kind.IsString():
			return true
		default:
			isZoned := c.Type.Kind == types.TimestamptzKind && (err != nil || !isUTC(zone))
			return script.FormOf(c.Type.Kind) != script.String && !c.Type.Limited && !isZoned
		}
	}
	if o.Watermark != nil {
		if _, isFixed := delayOf(o.Watermark); !isFixed || !isPlain(o.Watermark.Column) {
			return false
		}
	}
	return !slices.ContainsFunc(in.ordinals, func(ordinal int) bool { return !isPlain(ordinal) })
}

// delayOf returns by how many microseconds a watermark is behind its column, if that is all there is to it.
func delayOf(w *catalog.Watermark) (int64, bool) {
	if w.Expr.Op == expr.Column {
		return 0, w.Expr.Type.Kind != types.DateKind
	}
	m, ok := logical.MappingOf(w.Expr)
	if !ok || m.Shift == nil || m.Shift.Months != 0 || m.Time().Op != expr.Column {
		return 0, false
	}
	return -timegrid.Micros(*m.Shift), timegrid.Micros(*m.Shift) <= 0
}

func (in *input) describeSource() {
	o := in.relation
	in.Source = o.ID
	for _, ordinal := range in.ordinals {
		c := o.Columns[ordinal]
		in.Columns = append(in.Columns, script.Column{
			Name: in.nameAt(ordinal), Kind: c.Type.Kind, Key: c.Name, Required: c.NotNull,
			Precision: c.Type.Precision, Scale: c.Type.Scale,
		})
	}
	if o.Watermark != nil {
		in.Time = slices.Index(in.ordinals, o.Watermark.Column)
		in.Delay, _ = delayOf(o.Watermark)
	}
}

// declared returns the input once all that waits for it is known.
func (in *input) declared(s shift) script.Input {
	declared := in.Input
	if in.IsClocked() {
		declared.Shift = s.millis
	}
	if declared.Columns == nil {
		// No field has a zero byte in its name.
		declared.Columns = []script.Column{{Name: nothing, Kind: types.Bool, Key: "\x00"}}
	}
	if in.Reader == script.Topic {
		declared.Table = in.topicTable()
	}
	return declared
}

// topicTable has Flink's connector bring the messages as bytes, so that the runner can reject one and go on.
func (in *input) topicTable() string {
	columns := []string{
		"payload BYTES", "topic STRING METADATA VIRTUAL", "`partition` INT METADATA VIRTUAL",
		"`offset` BIGINT METADATA VIRTUAL",
	}
	if in.IsClocked() {
		behind := (in.Delay+999)/1000 + in.Slack
		columns = append(columns, fmt.Sprintf("%s AS %s_time(payload)", script.RowTime, in.Name),
			fmt.Sprintf("WATERMARK FOR %[1]s AS %[1]s - %s", script.RowTime, interval(behind)))
	}
	options := []string{
		"'connector' = 'kafka'", "'topic' = " + quote(in.topic), "'properties.bootstrap.servers' = " + script.Servers,
		"'properties.isolation.level' = 'read_committed'", "'scan.startup.mode' = 'earliest-offset'", "'format' = 'raw'",
	}
	return fmt.Sprintf("CREATE TEMPORARY TABLE %s_records (%s\n) WITH (%s\n)", in.Name,
		newLine+strings.Join(columns, ","+newLine), newLine+strings.Join(options, ","+newLine))
}

func (t *translator) scan(n *logical.Scan) rows {
	in := t.inputOf(n.Relation)
	r := rows{from: in.Name, columns: n.Output, names: map[int]string{}}
	for i, c := range n.Output {
		r.names[c.ID] = in.nameAt(n.Ordinals[i])
	}
	for _, timing := range logical.Timings(n) {
		ordinal := n.Ordinals[logical.IndexOf(n.Output, timing.Column)]
		r.times = append(r.times, lineage{column: timing.Column, origins: []origin{{in, slices.Index(in.ordinals, ordinal)}}})
	}
	if in.IsClocked() {
		r.carried = []string{script.RowTime}
	}
	return r
}

// unit returns the name of the input that has one row. VALUES would do, but its task would end, and the job with it.
func (t *translator) unit() string { return t.inputOf(nil).Name }
