package sequences

import "github.com/millrace-db/millrace/catalog"

// memory is what one session has drawn.
type memory struct {
	values map[catalog.ID]int64
	// latest is the sequence that it last drew from.
	latest catalog.ID
}

func (c *Counters) remember(session int32, sequence catalog.ID, value int64, drawn bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := c.sessions[session]
	if m == nil {
		m = &memory{values: map[catalog.ID]int64{}}
		c.sessions[session] = m
	}
	if m.values[sequence] = value; drawn {
		m.latest = sequence
	}
}

// Current returns the value that a session last drew from a sequence, or set it to.
func (c *Counters) Current(session int32, sequence catalog.ID) (value int64, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.sessions[session]; m != nil {
		value, ok = m.values[sequence]
	}
	return value, ok
}

// Latest returns the sequence that a session last drew from, or 0.
func (c *Counters) Latest(session int32) catalog.ID {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.sessions[session]; m != nil {
		return m.latest
	}
	return 0
}

// Forget forgets what a session has drawn.
func (c *Counters) Forget(session int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.sessions, session)
}
