// Package parquet is the Parquet encoding.
package parquet

import "github.com/millrace-db/millrace/connectors/format"

// Encoding is ENCODE PARQUET.
var Encoding = format.Encoding{Name: "parquet"}
