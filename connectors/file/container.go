package file

import (
	"cmp"
	"fmt"
	"io"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
)

// readBlock returns the next block of a container.
func (s *scanner) readBlock(f *split) (*connectors.Chunk, error) {
	p, err := s.passOver(f)
	if err != nil {
		return nil, err
	}
	var next *format.Block
	cause := contain(func() (err error) {
		next, err = s.nextBlock(p, f.offset)
		return err
	})
	if err := p.verify(); err != nil {
		return nil, err
	}
	if cause != nil || next == nil {
		return s.conclude(f, cmp.Or(p.damage, cause, io.EOF))
	}
	if f.drained = f.until != nil && f.offset >= f.until.offset; f.drained {
		return nil, nil
	}
	records := &block{Block: next, provenance: s.provenanceOf(f), first: f.offset}
	f.offset += int64(next.Records)
	f.lines, f.rejected, f.exhausted = f.offset, false, false
	return f.chunk(records), nil
}

// nextBlock passes over blocks that have no records.
func (s *scanner) nextBlock(p *pass, from int64) (*format.Block, error) {
	if p.blocks == nil {
		var content *io.SectionReader
		content, p.damage = unpack(p.section())
		blocks, err := s.container.Open(content, from, s.scope.Wanted)
		if err != nil {
			return nil, err
		}
		p.blocks = blocks
	}
	for {
		if next, err := p.blocks.Next(); err != nil || next == nil || next.Records > 0 {
			return next, err
		}
	}
}

// block is a run of a container's records.
type block struct {
	*format.Block
	provenance
	// first counts the file's records before these.
	first   int64
	decoded *format.Decoded
}

func (b *block) Decode() connectors.Rows {
	if err := contain(func() error { b.decoded = b.Block.Decode(); return nil }); err != nil {
		return connectors.Rows{Broken: []connectors.BrokenRecord{{
			Origin:  connectors.Origin{Position: positionOf(b.path, b.first+1), Start: b.first},
			Message: fmt.Sprintf("a block of %d records is lost: %s", b.Records, explainDamage(err)),
		}}}
	}
	return b.rows(b.decoded, b)
}

func (b *block) Origin(row int) connectors.Origin { return b.at(b.decoded.Starts[row], 0) }
func (b *block) Release()                         {}
func (b *block) start(row int) int64              { return b.first + int64(b.decoded.Starts[row]) }
func (b *block) payload(row int) []byte           { return b.show(b.decoded.Starts[row]) }

func (b *block) at(record, _ int32) connectors.Origin {
	start := b.first + int64(record)
	return connectors.Origin{Position: positionOf(b.path, start+1), Start: start, Payload: b.show(record)}
}

func (b *block) show(record int32) (shown []byte) {
	_ = contain(func() error { shown = b.Show(int(record)); return nil }) // the record is then shown as nothing
	return shown
}
