// Package registry lists the connectors that the program is built with.
package registry

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/blackhole"
	"github.com/millrace-db/millrace/connectors/console"
	"github.com/millrace-db/millrace/connectors/datagen"
	"github.com/millrace-db/millrace/connectors/file"
	"github.com/millrace-db/millrace/connectors/flink"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/connectors/kafka"
	"github.com/millrace-db/millrace/connectors/mysqlcdc"
	"github.com/millrace-db/millrace/connectors/nexmark"
	"github.com/millrace-db/millrace/connectors/postgres"
	"github.com/millrace-db/millrace/connectors/postgrescdc"
	"github.com/millrace-db/millrace/connectors/socket"
	"github.com/millrace-db/millrace/connectors/webhook"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var specs = []*connectors.Spec{
	&blackhole.Connector,
	&console.Connector,
	&datagen.Connector,
	&file.Connector,
	&kafka.Connector,
	&mysqlcdc.Connector,
	&nexmark.Connector,
	&postgres.Connector,
	&postgrescdc.Connector,
	&socket.Connector,
	&webhook.Connector,
}

// Find returns the connector with a name, in any case.
func Find(name string) (*connectors.Spec, error) {
	specs := All()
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

// Connections lists the types of connection that are no connector's.
var Connections = []*connectors.Spec{&flink.Connection, &schemas.Connection}

// SchemaRegistry is the type of connection that a format, and not a connector, can name.
var SchemaRegistry = schemas.Connection.Name

// FindConnection returns the type of connection with a name, in any case.
func FindConnection(name string) (*connectors.Spec, error) {
	var names []string
	for _, spec := range slices.Concat(specs, Connections) {
		if spec.ConnectionOptions == nil {
			continue
		}
		if strings.EqualFold(spec.Name, name) {
			return spec, nil
		}
		names = append(names, spec.Name)
	}
	return nil, pgerr.New(pgerr.UndefinedObject, "connection type %q does not exist", name).
		Hintf("The types are: %s.", strings.Join(names, ", ")).Suggest(name, names)
}
