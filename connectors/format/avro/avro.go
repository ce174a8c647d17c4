// Package avro is the Avro encoding.
package avro

import "github.com/millrace-db/millrace/connectors/format"

// Encoding is ENCODE AVRO.
var Encoding = format.Encoding{Name: "avro"}
