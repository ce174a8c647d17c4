package storage

import (
	"bufio"
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"
)

// victimEnv names a store in which this test binary is to commit until it is killed.
const victimEnv = "MILLRACE_STORAGE_VICTIM"

const (
	logRowsPerEpoch = 40
	logEpochsKept   = 20
	wideEvery       = 5
	wideCollections = 300 // with a 2 KB value each, too much for one transaction
	wideOwner       = 2
)

// victimChanges appends to a log and trims it, and now and then overwrites a key in many collections.
func victimChanges(epoch int) Changes {
	c := Changes{
		Pieces: []*Piece{rows(table, (epoch-1)*logRowsPerEpoch, epoch*logRowsPerEpoch, 1000)},
		Trim:   map[ID][]byte{table: intKey(max(0, epoch-logEpochsKept) * logRowsPerEpoch)},
	}
	for slot := uint32(0); epoch%wideEvery == 0 && slot < wideCollections; slot++ {
		w := NewWriter(ID{wideOwner, slot})
		w.Put(nil, 0, noise(epoch, 2000))
		c.Pieces = append(c.Pieces, w.Finish())
	}
	return c
}

func commitUntilKilled(dir string) {
	fmt.Println(0)
	s, err := Open(dir, Options{})
	for err == nil {
		e := s.Stage(victimChanges(int(s.committed.Load().epoch) + 1))
		if err = e.Commit(); err == nil {
			_, err = fmt.Println(e.Number())
		}
	}
	log.Fatal(err)
}

func TestKill(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	acknowledged := 0
	for round := range 12 {
		delay := time.Duration(random.IntN(10_000)) * time.Microsecond
		acknowledged = max(acknowledged, runVictim(t, dir, random.IntN(round+1)*2, delay))
		if round%3 == 1 { // Let the next victim do the recovery, and perhaps die in it.
			continue
		}
		s := open(t, dir, Options{})
		checkVictim(t, s, acknowledged)
		check(t, s.Close())
	}
}

// runVictim kills a victim a while after its given number of commits, and returns the last epoch it acknowledged.
func runVictim(t *testing.T, dir string, commits int, delay time.Duration) (acknowledged int) {
	var stderr bytes.Buffer
	victim := exec.Command(os.Args[0])
	victim.Env, victim.Stderr = append(os.Environ(), victimEnv+"="+dir), &stderr
	stdout, err := victim.StdoutPipe()
	check(t, err)
	check(t, victim.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); commits-- {
		_, err := fmt.Sscan(lines.Text(), &acknowledged)
		check(t, err)
		if commits == 0 {
			time.Sleep(delay)
			check(t, victim.Process.Kill())
		}
	}
	if err := victim.Wait(); victim.ProcessState.Exited() {
		t.Fatalf("the victim ended by itself: %v\n%s", err, &stderr)
	}
	return acknowledged
}

func checkVictim(t *testing.T, s *Store, acknowledged int) {
	snapshot := s.Committed()
	defer snapshot.Release()
	epoch := int(snapshot.Epoch())
	if epoch < acknowledged {
		t.Fatalf("recovered epoch %d, but %d was acknowledged", epoch, acknowledged)
	}
	n, it := max(0, epoch-logEpochsKept)*logRowsPerEpoch, snapshot.Read(table).Scan(nil, nil)
	for ; it.Next(); n++ {
		if !bytes.Equal(it.Key(), intKey(n)) || !bytes.Equal(it.Value(), noise(n, 1000)) {
			t.Fatalf("at epoch %d the log has %x in place of row %d", epoch, it.Key(), n)
		}
	}
	if check(t, it.Err()); n != epoch*logRowsPerEpoch {
		t.Fatalf("at epoch %d the log ends at row %d", epoch, n)
	}
	lastWide := epoch - epoch%wideEvery
	for slot := range uint32(wideCollections) {
		value, found, err := snapshot.Read(ID{wideOwner, slot}).Get(nil, 0)
		if check(t, err); found != (lastWide > 0) || found && !bytes.Equal(value, noise(lastWide, 2000)) {
			t.Fatalf("at epoch %d, collection %d does not have the value of epoch %d", epoch, slot, lastWide)
		}
	}
}
