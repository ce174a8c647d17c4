package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Array is a value of any array kind. It is a stored format, with numbers little-endian:
//
//	2 bytes    the OID of the elements' kind
//	1 byte     the rank, which is 0 if and only if there are no elements
//	8 bytes    for each dimension, its length and its lower bound
//	the elements, last subscript fastest, each as Datum.AppendEncoded writes it
//
// To make one, call AppendArrayHeader and then AppendEncoded for each element, or use an ArrayWriter if their
// number is not known yet.
type Array string

const (
	// MaxRank is the most dimensions that an array can have.
	MaxRank = 6
	// MaxElements is the most elements that an array can have.
	MaxElements = 1<<27 - 1

	dimensionsAt    = tagLength + 1
	dimensionLength = 8
)

// ErrArraySize reports an array with more than MaxElements.
var ErrArraySize = pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", MaxElements)

// RankError reports an array with more than MaxRank dimensions.
func RankError(rank int) error {
	return pgerr.New(pgerr.ProgramLimitExceeded,
		"number of array dimensions (%d) exceeds the maximum allowed (%d)", rank, MaxRank)
}

// Dimension is the range of one subscript.
type Dimension struct{ Length, Lower int32 }

// Upper returns the greatest subscript.
func (d Dimension) Upper() int32 { return d.Lower + d.Length - 1 }

// Shape is an array's dimensions, outermost first. Those beyond Rank are zero, so == compares shapes.
type Shape struct {
	Rank       int
	Dimensions [MaxRank]Dimension
}

// ListShape returns the shape of n elements numbered from 1.
func ListShape(n int) Shape {
	if n == 0 {
		return Shape{}
	}
	return Shape{Rank: 1, Dimensions: [MaxRank]Dimension{{Length: int32(n), Lower: 1}}}
}

// Len returns the number of elements, or something over MaxElements if that is too many.
func (s Shape) Len() int {
	n := min(s.Rank, 1)
	for _, d := range s.Dimensions[:s.Rank] {
		n = min(n*int(d.Length), MaxElements+1)
	}
	return n
}

// Check fails unless an array can have the shape.
func (s Shape) Check() error {
	for _, d := range s.Dimensions[:s.Rank] {
		if d.Length < 0 {
			return ErrArraySize
		}
		if int64(d.Lower)+int64(d.Length) > math.MaxInt32 {
			return pgerr.New(pgerr.ProgramLimitExceeded, "array lower bound is too large: %d", d.Lower)
		}
	}
	if s.Len() > MaxElements {
		return ErrArraySize
	}
	return nil
}

// AppendArrayHeader begins an array, which shape.Len() encoded elements must then complete.
func AppendArrayHeader(dst []byte, element Kind, shape Shape) []byte {
	element, _ = ArrayOf(element).Element() // Unknown acts as text
	if shape.Len() == 0 {
		shape.Rank = 0
	}
	dst = append(appendTag(dst, element), byte(shape.Rank))
	for _, d := range shape.Dimensions[:shape.Rank] {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(d.Length))
		dst = binary.LittleEndian.AppendUint32(dst, uint32(d.Lower))
	}
	return dst
}

// AppendListHeader is AppendArrayHeader for n elements numbered from 1.
func AppendListHeader(dst []byte, element Kind, n int) []byte {
	element, _ = ArrayOf(element).Element()
	if dst = appendTag(dst, element); n == 0 {
		return append(dst, 0)
	}
	return binary.LittleEndian.AppendUint64(append(dst, 1), 1<<32|uint64(n))
}

// ArrayWriter appends a one-dimensional array, numbered from 1, to a buffer:
//
//	w := types.BeginArray(dst, types.Text)
//	w.AppendString("a")
//	return w.End()
type ArrayWriter struct {
	buffer       []byte
	element      Kind
	start, count int
}

// BeginArray starts an array at the end of dst.
func BeginArray(dst []byte, element Kind) ArrayWriter {
	return ArrayWriter{buffer: AppendListHeader(dst, element, 1), element: element, start: len(dst)}
}

// Append adds an element.
func (w *ArrayWriter) Append(d Datum) { w.buffer, w.count = d.AppendEncoded(w.buffer), w.count+1 }

// AppendString adds an element of varying width, given its stored bytes.
func (w *ArrayWriter) AppendString(stored string) { w.Append(Datum{Kind: w.element, Stored: stored}) }

// AppendNull adds a NULL.
func (w *ArrayWriter) AppendNull() { w.Append(Datum{Null: true}) }

// End returns the buffer with the finished array.
func (w *ArrayWriter) End() []byte {
	header := AppendListHeader(w.buffer[:w.start], w.element, w.count)
	if w.count == 0 {
		return header
	}
	return w.buffer
}

// Element returns the kind of the elements.
func (a Array) Element() Kind { return taggedKind(string(a)) }

// Rank returns the number of dimensions, which is 0 for an empty array.
func (a Array) Rank() int { return int(a[tagLength]) }

// Dimension returns one of the dimensions, counting from 0.
func (a Array) Dimension(i int) Dimension {
	both := binary.LittleEndian.Uint64([]byte(a[dimensionsAt+dimensionLength*i:][:dimensionLength]))
	return Dimension{Length: int32(both), Lower: int32(both >> 32)}
}

// Shape returns all the dimensions.
func (a Array) Shape() Shape {
	shape := Shape{Rank: a.Rank()}
	for i := range shape.Rank {
		shape.Dimensions[i] = a.Dimension(i)
	}
	return shape
}

// Len returns the number of elements in all dimensions.
func (a Array) Len() int {
	n := min(a.Rank(), 1)
	for i := range a.Rank() {
		n *= int(a.Dimension(i).Length)
	}
	return n
}

// Encoded returns the elements without the header, to copy whole into another array or to read with CutDatum.
func (a Array) Encoded() string { return string(a[dimensionsAt+dimensionLength*a.Rank():]) }

// Elements yields the elements of all dimensions in order.
func (a Array) Elements() iter.Seq[Datum] {
	return func(yield func(Datum) bool) {
		var element Datum
		for kind, rest := a.Element(), a.Encoded(); rest != ""; {
			if element, rest = CutDatum(kind, rest); !yield(element) {
				return
			}
		}
	}
}

// At returns the element at a position in the order of Elements, from 0 to Len()−1. It takes constant time if the
// elements have a fixed width and none is NULL, and otherwise walks past those before.
func (a Array) At(position int) (element Datum) {
	kind, rest := a.Element(), a.Encoded()
	if width := kind.Width(); width > 0 && len(rest) == a.Len()*(1+width) {
		rest, position = rest[position*(1+width):], 0
	}
	for range position + 1 {
		element, rest = CutDatum(kind, rest)
	}
	return element
}

// Subscript returns a[i][j]..., which is NULL unless there is a subscript within each dimension.
func (a Array) Subscript(subscripts ...int32) Datum {
	position, missing := 0, Datum{Kind: a.Element(), Null: true}
	if len(subscripts) != a.Rank() || a.Rank() == 0 {
		return missing
	}
	for i, subscript := range subscripts {
		d := a.Dimension(i)
		if subscript < d.Lower || subscript > d.Upper() {
			return missing
		}
		position = position*int(d.Length) + int(subscript-d.Lower)
	}
	return a.At(position)
}

// AppendNested writes an array as lists within lists. Punctuation has the three bytes that open a list, separate its
// items and close it.
func AppendNested(dst []byte, a Array, punctuation string, appendElement func([]byte, Datum) []byte) []byte {
	shape := a.Shape()
	var subscripts [MaxRank]int32
	toOpen := shape.Rank
	if toOpen == 0 {
		return append(dst, punctuation[0], punctuation[2])
	}
	for element := range a.Elements() {
		for ; toOpen > 0; toOpen-- {
			dst = append(dst, punctuation[0])
		}
		dst = appendElement(dst, element)
		for i := shape.Rank - 1; i >= 0; i-- {
			if subscripts[i]++; subscripts[i] < shape.Dimensions[i].Length {
				dst = append(dst, punctuation[1])
				break
			}
			dst, subscripts[i], toOpen = append(dst, punctuation[2]), 0, toOpen+1
		}
	}
	return dst
}

// Compare orders arrays of one kind by their elements, then their number, and then their shapes.
func (a Array) Compare(b Array) int {
	var x, y Datum
	kind, left, right := a.Element(), a.Encoded(), b.Encoded()
	for left != "" && right != "" {
		x, left = CutDatum(kind, left)
		y, right = CutDatum(kind, right)
		if order := x.Compare(y); order != 0 {
			return order
		}
	}
	var first, second [1 + MaxRank*dimensionLength]byte
	return cmp.Or(cmp.Compare(len(left), len(right)),
		bytes.Compare(a.appendShapeKey(first[:0]), b.appendShapeKey(second[:0])))
}

// AppendKey appends bytes that sort as Compare does and are no prefix of another key.
func (a Array) AppendKey(dst []byte) []byte {
	for element := range a.Elements() {
		dst = element.AppendKey(dst)
	}
	return a.appendShapeKey(append(dst, keyEnd))
}

func (a Array) appendShapeKey(dst []byte) []byte {
	dst = append(dst, byte(a.Rank()))
	for i := range a.Rank() {
		dst = binary.BigEndian.AppendUint32(dst, uint32(a.Dimension(i).Length))
	}
	for i := range a.Rank() {
		dst = binary.BigEndian.AppendUint32(dst, uint32(a.Dimension(i).Lower)^1<<31)
	}
	return dst
}
