// Package file reads and writes files on the server's own disks, on S3 and on HDFS.
//
// The source makes a split of each file, and knows a file by its inode and the bytes already read from
// it, not by its name. Each poll matches the files that exist to the splits (census.go); each chunk opens
// its file, checks that it is still the same, reads, and closes it (window.go), so no descriptor is held.
// Where a record ends is decided in frame.go, and all that is needed to decide it alike after a restart
// or in a replay is in the split's bookmark.
//
// A container, and text that must be decompressed, transcoded or set out in lines first, cannot be entered at any byte.
// It is read by a pass from its start (pass.go), which lasts from chunk to chunk and is begun again if it is lost.
// Snapshot mode (snapshot.go) reads files in the same ways, but knows them by name and rereads those that change.
//
// Objects are read by the same code, through a shelf (shelf.go). An object's ID stands for its inode.
package file

import (
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/objects"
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
	Doc:  "Files on the server's disks, S3 or HDFS.",
	SourceOptions: []connectors.Option{
		{Name: "path", Required: true, Path: true, Fixed: true, Doc: "File, folder or glob to read and follow."},
		{
			Name: "mode", OneOf: []string{"append", "snapshot"}, Default: "append", Fixed: true,
			Doc: "Whether files only grow, or each saving of a file replaces its rows in a table.",
		},
		{Name: refreshOption, Doc: "The least time between listings of an object store."},
	},
	SinkOptions: sinkOptions,
	ConnectionOptions: append([]connectors.Option{
		{Name: connectors.RootOption, Path: true, Fixed: true, Doc: "The folder that paths are within."},
	}, objects.Options...),
	CheckConnection: checkConnection,
	TestConnection:  testRoot,
	Includes: []types.Column{
		{Name: includeFile, Type: types.Text.Type()},
		{Name: includeOffset, Type: types.Int8.Type()},
		{Name: includePayload, Type: types.Text.Type()},
	},
	Formatted: true,
	Describe:  describe,
	Head:      head,
	NewSource: newSource,
	NewSink:   newSink,
}
