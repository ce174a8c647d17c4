package budget

import (
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const mebibyte = 1 << 20

// fill grows a holding a mebibyte at a time until it is refused, and returns how many it got.
func fill(t *testing.T, h *Holding) (got int) {
	t.Helper()
	for ; ; got++ {
		if err := h.Add(mebibyte); err != nil {
			if refusal := pgerr.From(err); refusal.Code != pgerr.OutOfMemory || refusal.Hint == "" {
				t.Fatalf("refused with %#v", refusal)
			}
			return got
		}
	}
}

func TestHogLeavesTheReserveToSmallAccounts(t *testing.T) {
	pool := NewPool(128 * mebibyte)
	accounts := []Account{pool.Open(), pool.Open(), pool.Open(), pool.Open()}
	for i, want := range []int{1 + 112, 1 + 8, 1 + 8, 1} {
		if got := fill(t, new(accounts[i].Hold())); got != want {
			t.Errorf("account %d got %d MiB, want %d", i, got, want)
		}
	}
	for i := range accounts {
		accounts[i].Close()
	}
	if used := pool.Used(); used != 0 {
		t.Errorf("%d bytes are still in use", used)
	}
}

func TestOptionalMemoryStopsAtHalf(t *testing.T) {
	account := NewPool(128 * mebibyte).Open()
	defer account.Close()
	h := account.Hold()
	if !h.AddIfPlenty(60*mebibyte) || h.AddIfPlenty(10*mebibyte) || h.Add(10*mebibyte) != nil {
		t.Error("only the optional memory past half the pool must be refused")
	}
}
