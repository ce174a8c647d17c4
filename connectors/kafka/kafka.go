// Package kafka reads and writes Kafka topics exactly once.
//
// It speaks the protocol over kafka-go's Transport, which dials, authenticates and pools connections. That library's
// Reader and Writer are of no use here: the one returns aborted records, and the other has no producer id.
//
// A source's splits are the topic's partitions. Its scanner notes their last stable offsets at each poll, and loads
// what lies before them in the background, one load ahead of the chunks that it hands out:
//
//	fetch ──▶ batches: check, drop what was aborted, decompress ──▶ records ──▶ Decode, on the driver's workers
//
// A record is not copied on the way, but refers to the pooled buffer that it arrived or was decompressed in.
package kafka

import (
	"context"

	"github.com/millrace-db/millrace/connectors"
)

// Connector declares the kafka connector.
var Connector = connectors.Spec{
	Name:              "kafka",
	Doc:               "A topic of an Apache Kafka cluster.",
	SourceOptions:     sourceOptions,
	Includes:          includes(),
	Describe:          describe,
	NewSource:         newSource,
	Formatted:         true,
	ConnectionOptions: connectionOptions,
	CheckConnection:   checkConnection,
	SinkOptions:       sinkOptions,
	NewSink:           newSink,
}

func checkConnection(options map[string]string) error {
	c, err := newCluster(options)
	if err != nil {
		return err
	}
	defer c.close()
	_, err = c.metadata(context.Background())
	return err
}
