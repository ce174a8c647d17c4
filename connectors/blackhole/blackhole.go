// Package blackhole is the sink that throws its rows away, for measuring a query without its output.
package blackhole

import "github.com/millrace-db/millrace/connectors"

// Connector declares the sink.
var Connector = connectors.Spec{
	Name:     "blackhole",
	Doc:      "Computes a query's changes and discards them.",
	Discards: true,
}
