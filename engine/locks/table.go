package locks

import (
	"context"
	"slices"
	"time"
)

// A table is locked with the same exclusive locks as rows are, which keeps the wait-for graph to chains. Each
// writer holds a lock of its own under the table, and takes it only while nobody else holds the table's gate.

func gateOf(table uint64) name { return name{table: table} }

// Enter makes a transaction one of a table's writers, waiting for any that has excluded them.
func (m *Manager) Enter(ctx context.Context, o *Owner, table uint64, timeout time.Duration) error {
	own := name{table: table, writer: o}
	if m.enterIfOpen(o, own) {
		return nil
	}
	mark := o.Mark()
	if err := m.acquire(ctx, o, gateOf(table), timeout); err != nil {
		return err
	}
	m.enterIfOpen(o, own)
	// The gate is only passed through, so it must be the last lock taken.
	slices.Reverse(o.held[mark:])
	m.ReleaseSince(o, mark+1)
	return nil
}

func (m *Manager) enterIfOpen(o *Owner, own name) (entered bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if gate := m.held[gateOf(own.table)]; m.held[own] == nil && (gate == nil || gate.holder == o) {
		m.grant(o, own)
	}
	return m.held[own] != nil
}

// Exclude keeps new writers from a table, and waits for the others to end.
func (m *Manager) Exclude(ctx context.Context, o *Owner, table uint64, timeout time.Duration) error {
	if err := m.acquire(ctx, o, gateOf(table), timeout); err != nil {
		return err
	}
	for _, writer := range m.writers(table) {
		if err := m.acquire(ctx, o, writer, timeout); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) writers(table uint64) (names []name) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for n := range m.held {
		if n.table == table && n.writer != nil {
			names = append(names, n)
		}
	}
	return names
}
