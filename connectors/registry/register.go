package registry

import (
	"slices"
	"strings"
	"sync"

	"github.com/millrace-db/millrace/connectors"
)

// added holds the connectors of a program that embeds the engine.
var added struct {
	sync.Mutex
	specs []*connectors.Spec
}

// Register adds a connector for the life of the process, and reports whether its name was free.
func Register(spec *connectors.Spec) bool {
	added.Lock()
	defer added.Unlock()
	isNamesake := func(other *connectors.Spec) bool { return strings.EqualFold(other.Name, spec.Name) }
	if slices.ContainsFunc(specs, isNamesake) || slices.ContainsFunc(added.specs, isNamesake) {
		return false
	}
	added.specs = append(added.specs, spec)
	return true
}

// All returns every connector, those that are built in first.
func All() []*connectors.Spec {
	added.Lock()
	defer added.Unlock()
	return slices.Concat(specs, added.specs)
}
