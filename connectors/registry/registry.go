// Package registry lists the connectors that the program is built with.
package registry

import (
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/blackhole"
	"github.com/millrace-db/millrace/connectors/datagen"
	"github.com/millrace-db/millrace/connectors/file"
	"github.com/millrace-db/millrace/connectors/kafka"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var specs = []*connectors.Spec{
	&blackhole.Connector,
	&datagen.Connector,
	&file.Connector,
	&kafka.Connector,
}

// Find returns the connector with a name, in any case.
func Find(name string) (*connectors.Spec, error) {
	names := make([]string, len(specs))
	for i, spec := range specs {
		if strings.EqualFold(spec.Name, name) {
			return spec, nil
		}
		names[i] = spec.Name
	}
	return nil, pgerr.New(pgerr.UndefinedObject, "connector %q does not exist", name).
		Hintf("The connectors are: %s.", strings.Join(names, ", ")).Suggest(name, names)
}
