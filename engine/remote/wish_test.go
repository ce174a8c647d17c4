package remote

import (
	"errors"
	"testing"
	"time"
)

func TestStatementsWaitOnlySoLong(t *testing.T) {
	ago := func(d time.Duration) time.Time { return time.Now().Add(-d) }
	for name, c := range map[string]struct {
		watch   watch
		givesUp bool
	}{
		"starting":           {watch{}, false},
		"just out of slots":  {watch{stuck: ago(0)}, false},
		"long out of slots":  {watch{stuck: ago(2 * patience)}, true},
		"recovering":         {watch{failing: ago(2 * patience)}, false},
		"crashing on and on": {watch{failing: ago(2 * recoveryTime)}, true},
	} {
		w, cause := &wish{ctx: t.Context(), done: make(chan error, 1)}, errors.New(name)
		d := &driver{link: &link{}, watch: c.watch, wishes: []*wish{w}}
		d.answer(Status{State: Failing, Err: cause}, true)
		if gaveUp := len(d.wishes) == 0; gaveUp != c.givesUp || gaveUp && !errors.Is(<-w.done, cause) {
			t.Errorf("%s: gave up is %t, want %t and the cause", name, gaveUp, c.givesUp)
		}
	}
}
