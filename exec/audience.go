package exec

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Audience is whoever waits for sources and sinks. A catalog.Actor is one. Any goroutine may ask it.
type Audience interface {
	// Awaits leaves out those whose delays and failures are none of its business.
	Awaits(*catalog.Object) bool
	SeesFailures(*catalog.Object) bool
}

// Everyone waits for all, and is told all.
var Everyone Audience = everyone{}

type everyone struct{}

func (everyone) Awaits(*catalog.Object) bool       { return true }
func (everyone) SeesFailures(*catalog.Object) bool { return true }

// BlameBefore is Blame, but leaves out a cause that the audience may not see, since that can quote rows and paths.
func BlameBefore(audience Audience, o *catalog.Object, cause error) error {
	if audience.SeesFailures(o) {
		return Blame(o, cause)
	}
	return pgerr.New(pgerr.From(cause).Code, "%s is failing", o).Hintf("A role that may read it is told why.")
}
