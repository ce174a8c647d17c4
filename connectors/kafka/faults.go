package kafka

import "time"

// faults is how a scanner fares in a round, which is a poll and the reading of what it found.
//
// A partition that cannot be read is cut off for the round, and holds the watermark meanwhile. The others go on, and
// the round ends with the error.
type faults struct {
	// follows says that there will be other rounds. A pass that has only one fails at once.
	follows bool
	// fault is the last error of this round, and wasFailing says that the round before had one.
	fault      error
	wasFailing bool
	// located says that the cluster described the topic when it was last asked to.
	located bool
	// unfinished counts the splits of the round that Next has yet to come to the end of.
	unfinished int
}

func (f *faults) isFailing() bool { return f.fault != nil || f.wasFailing }

// endure retries through a short fault. After a longer one it tries only once, until a round has had none.
func (s *scanner) endure(attempt func() error) error {
	patience := s.patience
	if s.isFailing() {
		patience = 0
	}
	err := s.cluster.retry(s.ctx, patience, func() error {
		err := s.locate()
		if s.located = err == nil; s.located {
			err = attempt()
		}
		if err != nil {
			s.laidOut = time.Time{}
		}
		return err
	})
	if err != nil {
		s.fault = err
	}
	return err
}

// canGoOn reports whether the fault may have left some partitions to read.
func (s *scanner) canGoOn() bool {
	return s.follows && s.located && retriable(s.fault) && s.ctx.Err() == nil
}
