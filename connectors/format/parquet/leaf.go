package parquet

import (
	"cmp"
	"errors"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var (
	errFewRows  = errors.New("a column has fewer rows than its row group")
	errTooLarge = pgerr.New(pgerr.ProgramLimitExceeded, "a block of the Parquet file's rows takes more than 1 GiB")
)

// run is some consecutive rows of a leaf, as they are stored.
type run struct {
	// slots counts the values, NULLs and empty lists. A kind of level that is always 0 is left nil.
	slots                    int
	definitions, repetitions []int16
	// present is the definition level of the slots that have one of the values.
	present int16
	values  *batch.Vector
}

func (r *run) size() int { return len(r.values.Data) + 8*r.slots }

// leaf reads one leaf of one row group.
type leaf struct {
	chunk             file.ColumnChunkReader
	kind              types.Kind
	present           int16
	optional, repeats bool
	pull              puller
	// ahead is the first slot of the next row. In a leaf that repeats, only that shows where a row ends.
	ahead *run
}

// puller reads up to n slots of one page, and appends their values. It gives up rather than pass room bytes.
type puller func(n int, definitions, repetitions []int16, into *batch.Vector, room int) (slots int, err error)

func openLeaf(group *file.RowGroupReader, index int) (*leaf, error) {
	chunk, err := group.Column(index)
	if err != nil {
		return nil, err
	}
	column := chunk.Descriptor()
	l := &leaf{
		chunk: chunk, kind: physicalKind(column.PhysicalType()), present: column.MaxDefinitionLevel(),
		optional: column.MaxDefinitionLevel() > 0, repeats: column.MaxRepetitionLevel() > 0,
	}
	switch chunk := chunk.(type) {
	case *file.BooleanColumnChunkReader:
		l.pull = pullFixed(chunk.ReadBatchInPage)
	case *file.Int32ColumnChunkReader:
		l.pull = pullFixed(chunk.ReadBatchInPage)
	case *file.Int64ColumnChunkReader:
		l.pull = pullFixed(chunk.ReadBatchInPage)
	case *file.Float32ColumnChunkReader:
		l.pull = pullFixed(chunk.ReadBatchInPage)
	case *file.Float64ColumnChunkReader:
		l.pull = pullFixed(chunk.ReadBatchInPage)
	case *file.ByteArrayColumnChunkReader:
		l.pull = pullBytes(chunk.ReadBatchInPage)
	case *file.FixedLenByteArrayColumnChunkReader:
		l.pull = pullBytes(chunk.ReadBatchInPage)
	case *file.Int96ColumnChunkReader:
		l.pull = pullBytes(sliceInt96(chunk.ReadBatchInPage))
	default:
		return nil, errors.New("a column has an unknown physical type")
	}
	return l, nil
}

// physicalKind returns the kind of vector that holds a physical type as it is.
func physicalKind(t parquet.Type) types.Kind {
	switch t {
	case parquet.Types.Boolean:
		return types.Bool
	case parquet.Types.Int32:
		return types.Int4
	case parquet.Types.Int64:
		return types.Int8
	case parquet.Types.Float:
		return types.Float4
	case parquet.Types.Double:
		return types.Float8
	}
	return types.ByteaKind
}

type pageReader[T any] func(n int64, values []T, definitions, repetitions []int16) (slots int64, read int, err error)

// pullFixed has the library decode straight into the vector.
func pullFixed[T types.Fixed](read pageReader[T]) puller {
	return func(n int, definitions, repetitions []int16, into *batch.Vector, _ int) (int, error) {
		width := into.Kind.Width()
		into.Data = slices.Grow(into.Data, n*width)[:(into.Len+n)*width]
		slots, values, err := read(int64(n), batch.Fixed[T](into)[into.Len:], definitions, repetitions)
		into.Len += values
		into.Data = into.Data[:into.Len*width]
		return int(slots), err
	}
}

// pullBytes copies each value once, from its page or its dictionary.
func pullBytes[T ~[]byte](read pageReader[T]) puller {
	var values []T
	return func(n int, definitions, repetitions []int16, into *batch.Vector, room int) (int, error) {
		values = slices.Grow(values[:0], n)[:n]
		slots, count, err := read(int64(n), values, definitions, repetitions)
		size := 0
		for _, value := range values[:count] {
			size += len(value)
		}
		if size > room {
			return 0, errTooLarge
		}
		data, offsets := slices.Grow(into.Data, size), slices.Grow(into.Offsets, n)
		for _, value := range values[:count] {
			data = append(data, value...)
			offsets = append(offsets, int64(len(data)))
		}
		into.Data, into.Offsets, into.Len = data, offsets, into.Len+count
		return int(slots), err
	}
}

func sliceInt96(read pageReader[parquet.Int96]) pageReader[[]byte] {
	var stamps []parquet.Int96
	return func(n int64, values [][]byte, definitions, repetitions []int16) (int64, int, error) {
		stamps = slices.Grow(stamps[:0], int(n))[:n]
		slots, count, err := read(n, stamps, definitions, repetitions)
		for i := range count {
			values[i] = stamps[i][:]
		}
		return slots, count, err
	}
}

func (l *leaf) newRun() *run {
	r := &run{present: l.present, values: &batch.Vector{Kind: l.kind}}
	if l.kind == types.ByteaKind {
		r.values.Offsets = []int64{0}
	}
	return r
}

// read returns the next rows, which may take room bytes.
func (l *leaf) read(rows, room int) (*run, error) {
	r, begun, sought := l.newRun(), 0, rows
	if l.ahead != nil {
		r, l.ahead, begun = l.ahead, nil, 1
	}
	if l.repeats {
		sought++
	}
	// A slot begins one row at most, so this never reads past the first slot of the last row sought.
	for begun < sought && l.chunk.HasNext() {
		from := r.slots
		if err := l.extend(r, sought-begun, room-r.size()); err != nil {
			return nil, err
		}
		if l.repeats {
			begun += count(r.repetitions[from:], 0)
		} else {
			begun = r.slots
		}
	}
	if err := l.chunk.Err(); err != nil || begun < rows {
		return nil, cmp.Or(err, errFewRows)
	}
	if l.optional && count(r.definitions, l.present) != r.values.Len || l.repeats && r.repetitions[0] != 0 {
		return nil, errors.New("a column's levels and values disagree")
	}
	if begun > rows {
		l.ahead = l.takeLast(r)
	}
	return r, nil
}

func count(levels []int16, level int16) (n int) {
	for _, l := range levels {
		if l == level {
			n++
		}
	}
	return n
}

// extend adds up to n slots to a run.
func (l *leaf) extend(r *run, n, room int) error {
	if room < 0 {
		return errTooLarge
	}
	var definitions, repetitions []int16
	if l.optional {
		r.definitions = slices.Grow(r.definitions, n)
		definitions = r.definitions[r.slots : r.slots+n]
	}
	if l.repeats {
		r.repetitions = slices.Grow(r.repetitions, n)
		repetitions = r.repetitions[r.slots : r.slots+n]
	}
	slots, err := l.pull(n, definitions, repetitions, r.values, room)
	if err != nil || slots == 0 {
		return cmp.Or(err, errFewRows)
	}
	r.slots += slots
	if l.optional {
		r.definitions = r.definitions[:r.slots]
	}
	if l.repeats {
		r.repetitions = r.repetitions[:r.slots]
	}
	return nil
}

// takeLast moves the last slot of a run that repeats to a new one.
func (l *leaf) takeLast(r *run) *run {
	r.slots--
	last := l.newRun()
	last.slots, last.definitions, last.repetitions = 1, []int16{r.definitions[r.slots]}, []int16{0}
	r.definitions, r.repetitions = r.definitions[:r.slots], r.repetitions[:r.slots]
	if v := r.values; last.definitions[0] == l.present {
		last.values = v.Take([]int32{int32(v.Len - 1)})
		v.Len, v.Data = v.Len-1, v.Data[:len(v.Data)-len(last.values.Data)]
		if v.Offsets != nil {
			v.Offsets = v.Offsets[:v.Len+1]
		}
	}
	return last
}

// spread returns a value for each slot, NULL where the slot has none. It uses the run's values up.
func (r *run) spread() *batch.Vector {
	v := r.values
	if v.Len == r.slots {
		return v
	}
	v.Valid = make([]byte, bitutil.BytesForBits(int64(r.slots)))
	for slot, level := range r.definitions {
		if level == r.present {
			bitutil.SetBit(v.Valid, slot)
		}
	}
	switch v.Kind.Width() {
	case 0:
		v.Offsets = slices.Grow(v.Offsets, r.slots-v.Len)[:r.slots+1]
		for slot, next := r.slots, v.Len; slot > 0; slot-- {
			if v.Offsets[slot] = v.Offsets[next]; r.definitions[slot-1] == r.present {
				next--
			}
		}
	case 1:
		spreadFixed[uint8](r)
	case 4:
		spreadFixed[uint32](r)
	default:
		spreadFixed[uint64](r)
	}
	v.Len = r.slots
	return v
}

// spreadFixed works in place, from the back.
func spreadFixed[T uint8 | uint32 | uint64](r *run) {
	v := r.values
	v.Data = slices.Grow(v.Data, (r.slots-v.Len)*v.Kind.Width())[:r.slots*v.Kind.Width()]
	values, next := unsafe.Slice((*T)(unsafe.Pointer(&v.Data[0])), r.slots), v.Len
	for slot := r.slots - 1; slot >= 0; slot-- {
		if r.definitions[slot] == r.present {
			next--
			values[slot] = values[next]
		} else {
			values[slot] = 0
		}
	}
}
