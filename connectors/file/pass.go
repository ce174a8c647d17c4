package file

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"golang.org/x/text/transform"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
)

// route is how a file's records are reached, and so what its offset counts.
type route uint8

const (
	// inPlace reads text from any byte of the file.
	inPlace route = iota
	// inOrder takes a pass from the file's start. It counts the records of a container, or the bytes of text once that
	// has been decompressed and transcoded.
	inOrder
	// reframed is inOrder for JSON that has to be set out in lines.
	reframed
)

// maxPasses bounds the memory of files that are read in turns. A pass that is ended early has to start again.
const maxPasses = 32

// pass is a reading, in order, of as much of a file as there was when it began. It holds no descriptor.
type pass struct {
	file entry
	// extent is what the pass reads.
	extent extent
	// failure is the first error of the file system, which a library may report as damage or not at all.
	failure atomic.Pointer[error]
	// reached is where the last read ended.
	reached atomic.Int64

	// text is for an encoding that has a decoder, and the rest for a container.
	text   stream
	blocks format.Blocks
	damage error
}

// ReadAt is safe for concurrent use.
func (p *pass) ReadAt(buffer []byte, offset int64) (int, error) {
	file, err := p.file.open()
	if err == nil {
		err = file.fill(buffer, offset)
		file.release()
	}
	if err != nil {
		p.failure.CompareAndSwap(nil, &err)
		return 0, err
	}
	p.reached.Store(offset + int64(len(buffer)))
	return len(buffer), nil
}

func (p *pass) section() *io.SectionReader { return io.NewSectionReader(p, 0, p.extent.length) }

// verify fails unless all that has been read came from the file that the pass began with.
func (p *pass) verify() error {
	if failure := p.failure.Load(); failure != nil {
		return *failure
	}
	if p.file.shelf != nil { // each read has checked
		return nil
	}
	now, found, err := statEntry(p.file.path)
	if err != nil || now == p.file {
		return err
	}
	if !found || now.inode != p.file.inode {
		return errStale
	}
	if like, err := compare(now, p.extent); err != nil || !like.whole {
		return cmp.Or(err, errStale)
	}
	return nil
}

// passOver returns a split's pass, which it begins if need be.
func (s *scanner) passOver(f *split) (*pass, error) {
	if f.pass == nil {
		p, err := s.newPass(f)
		if err != nil {
			return nil, err
		}
		if len(s.passing) == maxPasses {
			s.endPass(s.passing[0])
		}
		f.pass = p
	}
	s.passing = append(slices.DeleteFunc(s.passing, func(other *split) bool { return other == f }), f)
	return f.pass, nil
}

func (s *scanner) newPass(f *split) (p *pass, err error) {
	p = &pass{file: f.seen}
	p.text.open = func() io.Reader {
		text := s.charset.transcode(decompress(p.section()))
		if f.route == reframed {
			return format.JSONLines(text)
		}
		return text
	}
	if f.until != nil && f.until.offset > 0 {
		p.extent = f.until.extent
		return p, nil
	}
	if p.extent, err = measure(f.seen); err != nil {
		return nil, err
	}
	// The file may have been rewritten since the census vouched for it.
	if like, err := recognize(f.seen, f.extent); err != nil || !like.whole {
		return nil, cmp.Or(err, errStale)
	}
	return p, nil
}

func (s *scanner) endPass(f *split) {
	if f.pass == nil {
		return
	}
	if blocks := f.pass.blocks; blocks != nil {
		_ = contain(func() error { blocks.Close(); return nil }) // nothing more is wanted of it
	}
	f.pass, s.passing = nil, slices.DeleteFunc(s.passing, func(other *split) bool { return other == f })
}

// conclude deals with the end of a pass, which is proper if the cause is io.EOF.
func (s *scanner) conclude(f *split, cause error) (*connectors.Chunk, error) {
	short := errors.Is(cause, format.ErrShort) || errors.Is(cause, io.ErrUnexpectedEOF) ||
		errors.Is(cause, transform.ErrShortSrc)
	switch {
	case f.until == nil && f.pass.file != f.seen:
		s.endPass(f)
		f.drained = false
		return s.read(f)
	case short && f.until == nil && !s.isStill(f):
		f.drained, f.withheld = true, true
		return nil, nil
	case short:
		return s.reject(f, nil, "the file is cut short"), nil
	case !errors.Is(cause, io.EOF):
		return s.reject(f, nil, explainDamage(cause)), nil
	}
	if f.drained = true; f.offset > 0 && f.until == nil && !f.withheld {
		f.exhausted, f.rejected = true, false
		return f.chunk(nil), nil
	}
	return nil, nil
}

// contain turns a panic into an error, for libraries that trust their input.
func contain(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return call()
}
