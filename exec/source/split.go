package source

import (
	"cmp"
	"container/heap"
	"sync/atomic"
)

// split is what the driver knows of a split.
type split struct {
	id string
	// watermark follows the chunks judged so far. Only the worker whose turn it is changes it.
	watermark atomic.Int64
	// judged is closed when the last chunk handed out has been judged. It is nil before the first.
	judged chan struct{}
	// rank is the watermark when the split was last placed in a readOrder.
	rank int64

	// end and unread are the connector's measures of what has been handed out, and of what is left.
	end, unread int64
	// ready says that the split is yet to be read to where the last poll found its end.
	ready bool
	// heard is when it last had records, and announced what the gauge has been told of it.
	heard     int64
	announced change
}

func newSplit(id string, at Position, now int64) *split {
	s := &split{id: id, end: at.End, heard: now}
	s.watermark.Store(at.Watermark)
	return s
}

// readOrder is a heap of splits, the lowest watermark first: one that ran ahead of the others would fill
// the state of every window downstream.
type readOrder []*split

// first returns the split to read next. Watermarks only rise, so a stale rank matters only at the top.
func (o *readOrder) first() *split {
	for {
		top := (*o)[0]
		watermark := top.watermark.Load()
		if watermark == top.rank {
			return top
		}
		top.rank = watermark
		heap.Fix(o, 0)
	}
}

func (o *readOrder) Len() int      { return len(*o) }
func (o *readOrder) Swap(i, j int) { (*o)[i], (*o)[j] = (*o)[j], (*o)[i] }
func (o *readOrder) Push(s any)    { *o = append(*o, s.(*split)) }

func (o *readOrder) Less(i, j int) bool {
	a, b := (*o)[i], (*o)[j]
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.id, b.id)) < 0
}

func (o *readOrder) Pop() any {
	last := (*o)[len(*o)-1]
	*o = (*o)[:len(*o)-1]
	return last
}
