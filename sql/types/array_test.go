package types

import (
	"encoding/json"
	"testing"
)

func TestKindsAndTypesRoundTrip(t *testing.T) {
	for kind := Bool; kind < Opaque; kind++ {
		if kind.isAbstract() {
			continue
		}
		named, _ := KindNamed(kind.Name())
		identified, _ := KindWithOID(kind.OID())
		element, _ := kind.Element()
		if named != kind || identified != kind || ArrayOf(element) != ArrayOf(kind) {
			t.Errorf("%s came back as %s and %s", kind, named, identified)
		}
	}
	codes, _ := ArrayOf(Char).WithModifiers([]int32{3})
	if codes.String() != "character(3)[]" || codes.Typmod() != 7 {
		t.Errorf("got %s with modifier %d", codes, codes.Typmod())
	}
	inner := RecordOf([]Column{{"codes", codes}})
	for _, want := range []Type{codes, RecordKind.Type(), RecordOf(nil), RecordOf([]Column{{"r", inner.Array()}})} {
		var got Type
		stored, _ := json.Marshal(want)
		if err := json.Unmarshal(stored, &got); err != nil || got != want {
			t.Errorf("%s came back as %+v: %v", stored, got, err)
		}
	}
}

func squares(dst []byte, shape Shape) []byte {
	dst = AppendArrayHeader(dst, Int8, shape)
	for i := range int64(shape.Len()) {
		square := i * i
		dst = DatumOf(&square).AppendEncoded(dst)
	}
	return dst
}

func TestSubscripts(t *testing.T) {
	a := Array(squares(nil, Shape{Rank: 2, Dimensions: [MaxRank]Dimension{{2, -1}, {3, 1}}}))
	if got := ValueOf[int64](a.Subscript(0, 2)); got != 16 {
		t.Errorf("got %d, want 16", got)
	}
	for _, outside := range [][]int32{{}, {0}, {1, 1}, {-2, 1}, {0, 4}, {0, 1, 1}} {
		if !a.Subscript(outside...).Null {
			t.Errorf("found an element at %v", outside)
		}
	}
}

func TestArrayWriter(t *testing.T) {
	w := BeginArray([]byte("kept"), Text)
	if empty := w; Array(empty.End()[4:]).Shape() != (Shape{}) {
		t.Error("an empty array has dimensions")
	}
	w.AppendNull()
	w.AppendString("b")
	written := w.End()
	if a := Array(written[4:]); string(written[:4]) != "kept" || a.Len() != 2 || !a.At(0).Null || a.At(1).Stored != "b" {
		t.Errorf("got %q", written)
	}
}

func TestPartsAllocateNothing(t *testing.T) {
	buffer := make([]byte, 0, 1024)
	a := Array(squares(nil, ListShape(8)))
	r := Record(AppendField(nil, "a", Datum{Kind: ArrayOf(Int8), Stored: string(a)}))
	renamed := Record(AppendField(nil, "b", Datum{Kind: ArrayOf(Int8), Stored: string(squares(nil, ListShape(9)))}))
	allocations := testing.AllocsPerRun(10, func() {
		squares(buffer, ListShape(8))
		r.AppendKey(buffer)
		if r.Compare(renamed) >= 0 || r.Len() != 1 || ValueOf[int64](a.At(7)) != 49 {
			t.Error("wrong answer")
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
