package state

import (
	"container/heap"
	"math"
	"slices"
)

// Agenda keeps numbered items until their times come. Many items share a time, as the groups of a window do, so only
// the distinct times are kept in order. The zero value is empty.
type Agenda struct {
	times timeHeap
	// heads links to an item of each time, and next from each item to another. A link is a number plus one, or 0.
	heads map[int64]int32
	next  []int32
}

// Add adds the next item, counting from 0.
func (a *Agenda) Add(time int64) {
	if a.heads == nil {
		a.heads = map[int64]int32{}
	}
	head, known := a.heads[time]
	if !known {
		heap.Push(&a.times, time)
	}
	a.next = append(a.next, head)
	a.heads[time] = int32(len(a.next))
}

// AppendDue takes the items whose times are before a frontier off the agenda, the earliest first.
func (a *Agenda) AppendDue(due []int32, frontier int64) []int32 {
	for len(a.times) > 0 && a.times[0] < frontier {
		time, first := heap.Pop(&a.times).(int64), len(due)
		for link := a.heads[time]; link != 0; link = a.next[link-1] {
			due = append(due, link-1)
		}
		slices.Reverse(due[first:])
		delete(a.heads, time)
	}
	return due
}

// Latest returns the last time on the agenda, or the least of all times.
func (a *Agenda) Latest() int64 { return slices.Max(append(a.times, math.MinInt64)) }

// Bytes returns about how much memory is held.
func (a *Agenda) Bytes() int { return 32*len(a.times) + 4*cap(a.next) }

type timeHeap []int64

func (h timeHeap) Len() int           { return len(h) }
func (h timeHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h timeHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *timeHeap) Push(time any)     { *h = append(*h, time.(int64)) }

func (h *timeHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
