package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/connectors/flink"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/internal/fault"
)

// driver looks after one job. But for status, asked and done, only its own goroutine touches it.
type driver struct {
	*Fleet
	identity string
	owner    catalog.ID
	status   atomic.Pointer[Status]
	asked    chan *wish
	done     chan struct{}

	// ledger is nil until it has been loaded, and stored is what the store has of it.
	ledger *ledger
	stored []byte
	// link is nil until the definitions have been read, and after any error.
	*link
	// exchange gathers what is to commit with the ledger.
	exchange checkpoint.Exchange
	wishes   []*wish
	watch    watch
	// swept is the serial at which spent files were last removed, and sweptAt the time.
	swept   int64
	sweptAt time.Time
	// hasMore says that the last turn left work for the next.
	hasMore bool
}

// longestPause is the most time between turns that fail.
const longestPause = 5 * time.Second

func (d *driver) run(ctx context.Context) {
	defer close(d.done)
	defer d.disconnect()
	defer d.abandon()
	for pause := time.Duration(0); ; {
		timer := time.NewTimer(pause)
		select {
		case w := <-d.asked:
			d.wishes = append(d.wishes, w)
		case <-timer.C:
		case <-ctx.Done():
			return
		}
		timer.Stop()
		err := fault.Call("the driver of a Flink job", func() error { return d.turn(ctx) })
		if errors.Is(err, errRetired) || ctx.Err() != nil {
			return
		}
		d.report(err)
		switch {
		case err != nil:
			// Whatever the turn had not committed is forgotten.
			d.disconnect()
			d.ledger, pause = nil, min(2*pause+100*time.Millisecond, longestPause)
		case d.hasMore:
			pause = 0
		default:
			pause = d.engine.PollEvery()
		}
	}
}

// turn goes on after a part has failed, since the job's output is worth having even if an input or the JobManager
// cannot be reached.
func (d *driver) turn(ctx context.Context) error {
	d.exchange, d.hasMore = d.newExchange(), false
	unsupplied, err := d.begin(ctx)
	if err != nil {
		return err
	}
	if d.object == nil {
		return d.retire(ctx)
	}
	unseen := d.observe(ctx)
	if err = d.harvest(); err == nil {
		err = d.commit()
	}
	// A job whose output cannot be taken can still be stopped, which changes nothing in the ledger.
	if unseen == nil && d.mustStop() {
		unseen = d.stop(ctx)
	}
	if err != nil {
		return err
	}
	if unseen == nil && d.mayStart() {
		unseen = d.deploy(ctx)
	}
	return cmp.Or(unseen, unsupplied, d.sweep())
}

func (d *driver) newExchange() checkpoint.Exchange {
	return checkpoint.Exchange{Identity: d.identity, Harvest: exec.Harvest{Owner: d.owner}}
}

// begin does all that needs a snapshot, which must not be held while the cluster is awaited.
func (d *driver) begin(ctx context.Context) (unsupplied, _ error) {
	now := d.Clock.Now()
	defer now.Release()
	if d.ledger == nil {
		if err := d.load(now); err != nil {
			return nil, err
		}
	}
	if err := d.connect(ctx, now); err != nil || d.object == nil {
		return nil, err
	}
	if d.stored == nil { // Without a ledger, nothing would clear away what is supplied.
		if err := d.commit(); err != nil {
			return nil, err
		}
	}
	return d.supply(now), nil
}

func (d *driver) load(now checkpoint.Moment) (err error) {
	stored, found, err := now.Read(checkpoint.Ledgers).Get([]byte(d.identity), len(d.identity))
	if d.stored = bytes.Clone(stored); found {
		d.ledger, err = decodeLedger(stored)
	} else if err == nil {
		d.ledger = &ledger{Identity: d.identity, Owner: d.owner, Epoch: 1}
	}
	return err
}

// commit makes the ledger and the exchange durable, and only then tells the job.
func (d *driver) commit() error {
	if !bytes.Equal(d.ledger.encode(), d.stored) || len(d.exchange.Relayed) > 0 {
		d.ledger.Serial++
		d.exchange.Ledger = d.ledger.encode()
		if err := d.Clock.Record(d.exchange); err != nil {
			return err
		}
		d.stored, d.exchange = d.exchange.Ledger, d.newExchange()
	}
	return d.folder.Offer(d.ledger.manifest(d.Bounded))
}

// sweepEvery is how often an idle job's folder is swept. A slow task, or one of an old job, can write there late.
const sweepEvery = 10 * time.Second

// sweep removes the files that nothing can need again.
func (d *driver) sweep() error {
	l := d.ledger
	if d.swept == l.Serial && time.Since(d.sweptAt) < sweepEvery {
		return nil
	}
	read, needed := make([]int64, len(l.Inputs)), l.Restore
	for i, p := range l.Inputs {
		read[i] = p.Read
	}
	if l.Harvested > l.Restore.ID { // A job's first checkpoint shares nothing with the one that it started from.
		needed = flink.Checkpoint{}
	}
	err := cmp.Or(d.folder.RemoveJournals(l.Epoch, l.Harvested), d.folder.RemovePieces(read),
		d.folder.RemoveEpochs(l.Epoch, needed))
	if err == nil {
		d.swept, d.sweptAt = l.Serial, time.Now()
	}
	return err
}
