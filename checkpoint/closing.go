package checkpoint

import "context"

// CloseWindows moves watermarks just far enough to emit what EMIT ON WINDOW CLOSE holds back, and returns when that has
// committed. It moves those of sources and, if asked to, those of tables.
func (c *Clock) CloseWindows(ctx context.Context, tables bool) error {
	return c.submit(ctx, &request{
		durable: true,
		begin:   func(*loop) error { return nil },
		ready: func(l *loop) (bool, error) {
			moved := l.flow.CloseWindows(tables)
			l.busy = l.busy || moved
			return !moved, nil
		},
	})
}
