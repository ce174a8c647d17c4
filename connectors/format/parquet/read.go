package parquet

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// A block has blockRows rows, or fewer if the footer suggests that they come to more than blockBytes.
const (
	blockRows  = 4096
	blockBytes = 4 << 20
)

type container struct{ config connectors.SourceConfig }

func newContainer(c connectors.SourceConfig) (format.Container, error) {
	if c.Format.Envelope != "plain" {
		return nil, pgerr.Unsupported("FORMAT %s with ENCODE PARQUET for a source", strings.ToUpper(c.Format.Envelope)).
			Hintf("Use FORMAT PLAIN.")
	}
	if _, err := connectors.Resolve(nil, c.Format.Options); err != nil {
		return nil, err
	}
	if _, err := format.NewAdapter(c, nil); err != nil {
		return nil, err
	}
	return container{c}, nil
}

// Open implements format.Container.
func (c container) Open(section *io.SectionReader, from int64, wanted []bool) (_ format.Blocks, err error) {
	in, err := open(section)
	if err != nil {
		return nil, err
	}
	defer in.guard(&err)
	adapter, err := format.NewAdapter(c.config, in.columns())
	if err != nil {
		return nil, err
	}
	if missing := adapter.Missing(); len(missing) > 0 {
		return nil, missingColumn(missing[0], in.nodes)
	}
	p := &pass{input: in, adapter: adapter, wanted: wanted, needs: adapter.Needs(wanted), skip: from}
	for i, field := range c.config.Fields {
		if wanted[i] && field.Include == "payload" { // which must not depend on what else is wanted
			p.needs = slices.Repeat([]bool{true}, len(in.nodes))
		}
	}
	return p, nil
}

func missingColumn(name string, nodes []*node) error {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.name
	}
	return pgerr.New(pgerr.UndefinedColumn, "the file has no column %q", name).
		Hintf("It has: %.500s. Give a column a DEFAULT if some files lack it.", strings.Join(names, ", "))
}

// pass reads a file's row groups in order.
type pass struct {
	*input
	adapter *format.Adapter
	// wanted is indexed like the source's fields, and needs like the file's columns.
	wanted, needs []bool
	// skip counts the rows that an earlier pass has read, and that this one has yet to go past.
	skip      int64
	nextGroup int
	// The current row group has left more rows, which come in blocks of step. A leaf that is not needed is nil.
	left, step int64
	leaves     []*leaf
}

// Next implements format.Blocks.
func (p *pass) Next() (_ *format.Block, err error) {
	defer p.guard(&err)
	for {
		for p.left == 0 {
			if p.nextGroup == p.reader.NumRowGroups() {
				return nil, nil
			}
			if err := p.beginGroup(p.reader.RowGroup(p.nextGroup)); err != nil {
				return nil, err
			}
			p.nextGroup++
		}
		rows := min(p.left, p.step)
		if p.skip > 0 {
			rows = min(rows, p.skip)
		}
		b, err := p.read(int(rows))
		if err != nil {
			return nil, err
		}
		if p.left -= rows; p.skip == 0 {
			return &format.Block{Records: b.rows, Decode: b.decode, Show: b.show}, nil
		}
		p.skip -= rows
	}
}

// Close implements format.Blocks. A pass holds nothing but memory.
func (p *pass) Close() {}

func (p *pass) beginGroup(group *file.RowGroupReader) (err error) {
	rows := group.NumRows()
	if rows < 0 {
		return errors.New("a row group has a negative number of rows")
	}
	if rows <= p.skip {
		p.skip -= rows
		return nil
	}
	if p.step, err = blockLength(group); err != nil {
		return err
	}
	p.leaves = make([]*leaf, len(p.scalars))
	for column, n := range p.nodes {
		for i := n.first; i < n.end && p.needs[column]; i++ {
			if p.leaves[i], err = openLeaf(group, i); err != nil {
				return err
			}
		}
	}
	p.left = rows
	return nil
}

// blockLength looks at every leaf, wanted or not, so that all passes cut the same blocks.
func blockLength(group *file.RowGroupReader) (int64, error) {
	const slotBytes = 8
	size := 1.0
	for i := range group.NumColumns() {
		chunk, err := group.MetaData().ColumnChunk(i)
		if err != nil {
			return 0, err
		}
		if n := chunk.NumValues(); n < group.NumRows() {
			return 0, errFewRows
		}
		size += max(float64(chunk.TotalUncompressedSize()), float64(chunk.NumValues())*slotBytes)
	}
	return int64(min(max(float64(group.NumRows())*blockBytes/size, 1), blockRows)), nil
}

func (p *pass) read(rows int) (_ *block, err error) {
	b := &block{
		nodes: p.nodes, scalars: p.scalars, adapter: p.adapter, wanted: p.wanted, needs: p.needs,
		rows: rows, runs: make([]*run, len(p.leaves)),
	}
	room := maxPageSize
	for i, l := range p.leaves {
		if l == nil {
			continue
		}
		if b.runs[i], err = l.read(rows, room); err != nil {
			return nil, err
		}
		room -= b.runs[i].size()
	}
	return b, nil
}

// block is some rows, out of their pages but not yet in SQL's types.
type block struct {
	nodes         []*node
	scalars       []scalar
	adapter       *format.Adapter
	wanted, needs []bool
	rows          int
	runs          []*run
	// natural has the file's columns once they are decoded, and printers shows them.
	natural  []*batch.Vector
	printers []codec.Printer
}

func (b *block) decode() *format.Decoded {
	b.natural = make([]*batch.Vector, len(b.nodes))
	var unreadable []format.Unreadable
	for i, n := range b.nodes {
		if !b.needs[i] {
			continue
		}
		var failures kernel.Failures
		b.natural[i] = b.column(n, &failures)
		for _, f := range failures {
			unreadable = append(unreadable, format.Unreadable{Row: int(f.Row), Column: i, Cause: f.Err})
		}
	}
	return b.adapter.Adapt(b.natural, b.rows, b.wanted, unreadable...)
}

// show spells the columns that were read as a JSON object.
func (b *block) show(row int) []byte {
	if b.printers == nil {
		for _, n := range b.nodes {
			b.printers = append(b.printers, jsonb.Encoder(n.sqlType(b.scalars).Kind, time.UTC))
		}
	}
	var text []byte
	opening := byte('{')
	for i, column := range b.natural {
		if column != nil {
			text = append(types.AppendJSONString(append(text, opening), b.nodes[i].name), ':')
			text, opening = appendJSON(text, b.printers[i], column, row), ','
		}
	}
	return []byte(cmp.Or(string(text), "{") + "}")
}
