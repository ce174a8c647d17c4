package exec

import (
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/exec/wall"
)

// watermarkFor returns a time that no row still to be dealt to the job is below.
func (f *feed) watermarkFor(*job) int64 { return source.NoWatermark }

// raise moves the source's watermark up to a time, between steps.
func (f *feed) raise(int64) {}

// due returns the moment on the wall clock at which the feed wants a step although nothing has arrived.
func (f *feed) due() int64 { return wall.Never }
