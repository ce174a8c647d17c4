// Package file reads and writes files on the server's own disks.
//
// The source makes a split of each file, and knows a file by its inode and the bytes already read from
// it, not by its name. Each poll matches the files that exist to the splits (census.go); each chunk opens
// its file, checks that it is still the same, reads, and closes it (window.go), so no descriptor is held.
// Where a record ends is decided in frame.go, and all that is needed to decide it alike after a restart
// or in a replay is in the split's bookmark.
package file

import (
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/types"
)

// What INCLUDE can add.
const (
	includeFile    = "file"
	includeOffset  = "offset"
	includePayload = "payload"
)

// Connector is the file source and sink.
var Connector = connectors.Spec{
	Name: "file",
	Doc:  "Files of JSON Lines or CSV.",
	SourceOptions: []connectors.Option{
		{Name: "path", Required: true, Path: true, Doc: "File, folder or glob to read and follow."},
	},
	SinkOptions: sinkOptions,
	Includes: []types.Column{
		{Name: includeFile, Type: types.Text.Type()},
		{Name: includeOffset, Type: types.Int8.Type()},
		{Name: includePayload, Type: types.Text.Type()},
	},
	Formatted: true,
	NewSource: newSource,
	NewSink:   newSink,
}
