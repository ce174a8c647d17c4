package schemas

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const frameSize = 5

var (
	errUnframed  = errors.New("the message is not framed for a schema registry, with a zero byte and a schema id")
	errTombstone = pgerr.New(pgerr.BadCopyFileFormat, format.TombstoneFault)
)

// Decoder is a writer's schema, compiled for one source. It starts on a chunk, and any number may run at once.
type Decoder func(*Chunk) Reader

// Reader adds the rows of one message to its chunk. An error rejects the message.
type Reader func(record int, payload []byte) error

func appendFrame(dst []byte, id uint32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, 0), id)
}

func frameID(message []byte) (id uint32, framed bool) {
	if len(message) < frameSize || message[0] != 0 {
		return 0, false
	}
	return binary.BigEndian.Uint32(message[1:]), true
}

// IsFramed reports whether a message starts as one for a registry does.
func IsFramed(message []byte) bool {
	_, framed := frameID(message)
	return framed
}

// Framed reads messages that name their schema in a registry. Setup is called before any is compiled, and until it
// succeeds. A schema that cannot be compiled is a fault of each of its messages.
func Framed(c connectors.SourceConfig, registry *Registry, setup func() error,
	compile func(Schema) (Decoder, error),
) format.Messages {
	return &framed{fields: c.Fields, registry: registry, setup: setup, compile: compile}
}

type framed struct {
	fields   []connectors.Field
	registry *Registry
	setup    func() error
	compile  func(Schema) (Decoder, error)
	// decoders maps an id, whose meaning never changes, to a Decoder. Unknown ids are left out: any stray bytes make
	// one, and the registry may yet learn of it.
	decoders sync.Map
}

func (f *framed) Prepare(messages []format.Message) error {
	if err := f.setup(); err != nil {
		return err
	}
	asked, last := map[uint32]bool{}, int64(-1)
	for _, m := range messages {
		id, framed := frameID(m.Value)
		if !framed || int64(id) == last || asked[id] {
			continue
		}
		asked[id], last = true, int64(id)
		if err := f.fetch(id); err != nil && !errors.Is(err, errUnknownID) {
			return err
		}
	}
	return nil
}

func (f *framed) fetch(id uint32) error {
	// Ids are signed, and a registry answers a greater one as it does a wrong URL.
	if _, known := f.decoders.Load(id); known || int32(id) < 0 {
		return nil
	}
	schema, err := f.registry.byID(id)
	if err != nil {
		return err
	}
	decoder, err := f.compile(schema)
	if err != nil {
		decoder = func(*Chunk) Reader { return Refusing(fmt.Errorf("schema %d cannot be used: %w", id, err)) }
	}
	f.decoders.Store(id, decoder)
	return nil
}

func (f *framed) Decode(messages []format.Message, wanted []bool) *format.Decoded {
	chunk := NewChunk(f.fields, wanted, len(messages))
	readers, last := map[uint32]Reader{}, int64(-1)
	var read Reader
	return chunk.ReadAll(messages, func(record int, message []byte) error {
		id, framed := frameID(message)
		if !framed {
			return errUnframed
		}
		if int64(id) != last {
			if read, last = readers[id], int64(id); read == nil {
				read = f.newReader(id, chunk)
				readers[id] = read
			}
		}
		return read(record, message[frameSize:])
	})
}

func (f *framed) newReader(id uint32, chunk *Chunk) Reader {
	if decoder, known := f.decoders.Load(id); known {
		return decoder.(Decoder)(chunk)
	}
	return Refusing(fmt.Errorf("the schema registry has no schema with id %d", id))
}

// Refusing returns a reader that rejects every message.
func Refusing(err error) Reader { return func(int, []byte) error { return err } }

// Unframed reads messages that are all of one schema, which load compiles when it is first needed.
func Unframed(c connectors.SourceConfig, load func() (Decoder, error)) format.Messages {
	return &unframed{c.Fields, Lazily(load)}
}

type unframed struct {
	fields  []connectors.Field
	decoder func() (Decoder, error)
}

func (u *unframed) Prepare([]format.Message) error {
	_, err := u.decoder()
	return err
}

func (u *unframed) Decode(messages []format.Message, wanted []bool) *format.Decoded {
	chunk := NewChunk(u.fields, wanted, len(messages))
	decoder, err := u.decoder()
	if err != nil {
		return chunk.ReadAll(messages, Refusing(err))
	}
	return chunk.ReadAll(messages, decoder(chunk))
}

// ReadAll reads messages and finishes the chunk. It rejects tombstones, unless they follow changes that delete.
func (c *Chunk) ReadAll(messages []format.Message, read Reader) *format.Decoded {
	ofChanges := slices.ContainsFunc(c.fields, format.IsRetracts)
	for i, m := range messages {
		var err error
		if m.Value != nil {
			err = read(i, m.Value)
		} else if !ofChanges {
			err = errTombstone
		}
		if err != nil {
			c.Reject(i, err)
		}
	}
	return c.Finish()
}

// Lazily is like sync.OnceValues, but tries again after an error.
func Lazily[T any](load func() (T, error)) func() (T, error) {
	var loaded atomic.Pointer[T]
	return func() (T, error) {
		if loaded.Load() == nil {
			value, err := load()
			if err != nil {
				return value, err
			}
			loaded.CompareAndSwap(nil, &value)
		}
		return *loaded.Load(), nil
	}
}
