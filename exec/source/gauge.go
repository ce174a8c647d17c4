package source

import (
	"cmp"
	"container/heap"
)

// grip is how a split bears on the source's watermark.
type grip uint8

const (
	// unread splits hold the watermark, even before they have one of their own.
	unread grip = iota
	// awaited splits have been read to their end, and hold it if they have one.
	awaited
	// released splits are finished, idle or gone.
	released
)

// change is news of a split's grip, or of its name.
type change struct {
	id, name string
	grip     grip
}

// reading is the watermark that the splits imply, and the name of the one that holds it.
type reading struct {
	watermark int64
	holder    string
}

// gauge finds the least watermark of the splits that hold one, as of each delivery. When none does, nothing is
// awaited, and it gives the greatest. That makes its last reading the same in whatever order the splits were read.
type gauge struct {
	marks map[string]*mark
	// holders is a heap with the lowest watermark first.
	holders  []*mark
	greatest int64
}

// mark is a split as of the last delivery.
type mark struct {
	change
	watermark int64
	// place is the mark's index in holders, or −1.
	place int
}

func newGauge(from Positions) *gauge {
	g := &gauge{marks: map[string]*mark{}, greatest: NoWatermark}
	for id, position := range from {
		g.advance(id, position.Watermark)
	}
	return g
}

// read takes in a delivery, and the changes that follow it. The first that says anything of splits
// has the changes of a whole poll.
func (g *gauge) read(d *Delivery, changes []change) *reading {
	if d.Split == "" && changes == nil {
		return nil
	}
	if d.Split != "" && d.Position.Offset == nil {
		g.apply(change{id: d.Split, grip: released})
		delete(g.marks, d.Split)
	} else if d.Split != "" {
		g.advance(d.Split, d.Position.Watermark)
	}
	for _, c := range changes {
		g.apply(c)
	}
	if len(g.holders) == 0 {
		return &reading{watermark: g.greatest}
	}
	return &reading{g.holders[0].watermark, g.holders[0].name}
}

func (g *gauge) mark(id string) *mark {
	if g.marks[id] == nil {
		g.marks[id] = &mark{change: change{id: id}, watermark: NoWatermark, place: -1}
	}
	return g.marks[id]
}

func (g *gauge) advance(id string, watermark int64) {
	m := g.mark(id)
	m.watermark, g.greatest = watermark, max(g.greatest, watermark)
	g.reorder(m)
}

func (g *gauge) apply(c change) {
	m := g.mark(c.id)
	m.change = c
	g.reorder(m)
}

func (g *gauge) reorder(m *mark) {
	switch holds := m.grip == unread || m.grip == awaited && m.watermark != NoWatermark; {
	case holds && m.place >= 0:
		heap.Fix(g, m.place)
	case holds:
		heap.Push(g, m)
	case m.place >= 0:
		heap.Remove(g, m.place)
	}
}

func (g *gauge) Len() int { return len(g.holders) }

func (g *gauge) Less(i, j int) bool {
	a, b := g.holders[i], g.holders[j]
	return cmp.Or(cmp.Compare(a.watermark, b.watermark), cmp.Compare(a.id, b.id)) < 0
}

func (g *gauge) Swap(i, j int) {
	g.holders[i], g.holders[j] = g.holders[j], g.holders[i]
	g.holders[i].place, g.holders[j].place = i, j
}

func (g *gauge) Push(added any) {
	m := added.(*mark)
	m.place, g.holders = len(g.holders), append(g.holders, m)
}

func (g *gauge) Pop() any {
	m := g.holders[len(g.holders)-1]
	m.place, g.holders = -1, g.holders[:len(g.holders)-1]
	return m
}
