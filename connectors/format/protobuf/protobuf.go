// Package protobuf is the Protobuf encoding.
package protobuf

import "github.com/millrace-db/millrace/connectors/format"

// Encoding is ENCODE PROTOBUF.
var Encoding = format.Encoding{Name: "protobuf"}
