package engine

import (
	"context"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Watcher is a Client that wants to hear how a commit that takes long is getting on.
type Watcher interface {
	// ProgressInterval is the time until the first notice, and between the others.
	ProgressInterval() time.Duration
}

// commitWatched commits the open transaction, and meanwhile tells a Watcher how far its new relations are built.
func (s *Session) commitWatched(ctx context.Context) ([]checkpoint.Write, error) {
	created := s.block.Created()
	watcher, watches := s.client.(Watcher)
	if !watches {
		return s.block.Commit(ctx)
	}
	// The session's goroutine leaves the client alone until this one has ended.
	committed, ended := make(chan struct{}), make(chan struct{})
	defer func() {
		close(committed)
		<-ended
	}()
	go func() {
		defer close(ended)
		for ticks := time.Tick(watcher.ProgressInterval()); ; {
			select {
			case <-ticks:
				s.noticeProgress(created)
			case <-committed:
				return
			}
		}
	}()
	return s.block.Commit(ctx)
}

func (s *Session) noticeProgress(created []*catalog.Object) {
	for _, build := range s.engine.activity.Builds() {
		isBuilt := func(o *catalog.Object) bool { return o.ID == build.Of() && o.Inputs != nil }
		if slices.ContainsFunc(created, isBuilt) {
			s.notice(pgerr.New(pgerr.SuccessfulCompletion, "building %s: %s rows read", build.Object,
				humanize.Comma(build.Rows)))
		}
	}
}
