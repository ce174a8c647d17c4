package file

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format/parquet"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func wholeConfig(folder, identity string) connectors.SinkConfig {
	config := sinkConfig(folder, identity)
	config.Format.Encoding, config.Options["max_file_size"] = "parquet", "200"
	return config
}

// startWhole leaves any earlier sink as a kill would.
func startWhole(t *testing.T, folder, identity string, state []byte) sinkRig {
	s, err := newSink(wholeConfig(folder, identity))
	r := sinkRig{t, s, folder}
	r.must(err)
	r.must(s.Open(r.Context(), state))
	return r
}

// consume takes the finished files away, and returns their rows.
func (r sinkRig) consume() (rows []int64) {
	paths, err := filepath.Glob(filepath.Join(r.folder, "*.parquet"))
	r.must(err)
	container, err := parquet.Encoding.NewContainer(connectors.SourceConfig{
		Format: connectors.Format{Envelope: "plain"}, Fields: []connectors.Field{{Column: sinkConfig("", "").Columns[0]}},
	})
	r.must(err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		r.must(errors.Join(err, os.Remove(path)))
		blocks, err := container.Open(io.NewSectionReader(strings.NewReader(string(data)), 0, int64(len(data))), 0, []bool{true})
		r.must(err)
		block, err := blocks.Next()
		r.must(err)
		rows = append(rows, batch.Fixed[int64](block.Decode().Columns[0])...)
	}
	return rows
}

func TestWholeFilesHoldEachRowOnce(t *testing.T) {
	const epochs, rowsPerEpoch = 30, 7
	all := make([]int64, epochs*rowsPerEpoch)
	for i := range all {
		all[i] = int64(i)
	}
	random := rand.New(rand.NewPCG(3, 4))
	r := startWhole(t, t.TempDir(), "a", nil)
	stored, storedAt, consumed := r.deliver(0, 0), 0, []int64(nil)
	for at := 0; storedAt < len(all); {
		if epoch := at / rowsPerEpoch; epoch < epochs {
			end := min(at+1+random.IntN(rowsPerEpoch), (epoch+1)*rowsPerEpoch)
			r.must(r.sink.Write(uint64(epoch), batch.New(end-at, batch.Of(all[at:end]...))))
			at = end
		}
		if at%rowsPerEpoch == 0 && random.IntN(3) == 0 {
			if state := r.deliver(0, 0); random.IntN(2) == 0 {
				stored, storedAt = state, at
			}
		}
		if random.IntN(12) == 0 {
			r, at = startWhole(t, r.folder, "a", stored), storedAt
		}
		consumed = append(consumed, r.consume()...)
	}
	if !slices.Equal(consumed, all) {
		t.Errorf("consumed %v", consumed)
	}
}

func TestWholeSinkFinishesWhatACrashInterrupted(t *testing.T) {
	for _, torn := range []int64{0, 1, 3} { // bytes of the seal that were not written
		r := startWhole(t, t.TempDir(), "a", nil)
		start, series := r.deliver(0, 0), r.sink.(*wholeSink).series
		r.deliver(0, 2)
		ledger, err := os.Stat(series.ledgerPath())
		r.must(err)
		r.must(errors.Join(os.Rename(series.path(1), series.draftPath(1)), os.Truncate(series.ledgerPath(), ledger.Size()-torn)))
		r = startWhole(t, r.folder, "a", start)
		r.deliver(0, 3)
		if got := r.consume(); !slices.Equal(got, []int64{0, 1, 2}) {
			t.Errorf("torn by %d: %v", torn, got)
		}
	}
}

func TestWholeSinksOfOneNameStayApart(t *testing.T) {
	a := startWhole(t, t.TempDir(), "a", nil)
	b, start := startWhole(t, a.folder, "b", nil), a.deliver(0, 0)
	a.deliver(1, 3)
	b.deliver(0, 5)
	a.must(a.reopen(start))
	a.deliver(1, 4)
	if got := a.consume(); !slices.Equal(got, []int64{1, 2, 0, 1, 2, 3, 4, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestWholeSinkNoticesALostDraft(t *testing.T) {
	r := startWhole(t, t.TempDir(), "a", nil)
	start := r.deliver(0, 0)
	r.must(r.sink.Write(0, batch.New(1, batch.Of[int64](0))))
	r.must(os.Remove(r.sink.(*wholeSink).series.draftPath(1)))
	if _, err := r.sink.Commit(); !pgerr.Is(err, pgerr.UndefinedFile) {
		t.Errorf("Commit: %v", err)
	}
	r = startWhole(t, r.folder, "a", start)
	if r.deliver(0, 1); !slices.Equal(r.consume(), []int64{0}) {
		t.Error("the row was lost")
	}
}

func TestRolloverInterval(t *testing.T) {
	config := wholeConfig(t.TempDir(), "a")
	config.Options[rolloverOption] = "5 minutes"
	if s, err := newSink(config); err != nil || s.(connectors.Patient).Patience() != 5*time.Minute {
		t.Errorf("got %v, %v", s, err)
	}
	for encoding, interval := range map[string]string{"parquet": "-1s", "csv": "1s"} {
		config.Format.Encoding, config.Options[rolloverOption] = encoding, interval
		if _, err := newSink(config); !pgerr.Is(err, pgerr.InvalidParameterValue) {
			t.Errorf("%s, %s: %v", encoding, interval, err)
		}
	}
}
