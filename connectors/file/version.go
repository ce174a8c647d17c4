package file

import (
	"encoding/binary"
	"fmt"
	"maps"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
)

// edition tells one saving of a file from another. The inode's time of change is there because a copy can keep the size
// and the time of writing. Times are in Unix nanoseconds.
type edition struct {
	Inode                   uint64
	Size, Modified, Changed int64
}

// statEdition returns the regular file at a path, or zero values if there is none.
func statEdition(path string) (entry, edition, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil && !isAbsent(err) {
		return entry{}, edition{}, cannotRead(path, err)
	} else if err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return entry{}, edition{}, nil
	}
	id := inode{device: uint64(stat.Dev), number: stat.Ino} //nolint:unconvert // Dev's type varies by system.
	file := entry{path: path, inode: id, size: stat.Size, modified: stat.Mtim.Nano()}
	return file, edition{Inode: id.number, Size: file.size, Modified: file.modified, Changed: stat.Ctim.Nano()}, nil
}

// receipt is a split's offset in snapshot mode. It is stored as it stands, in little-endian order.
type receipt struct {
	// Version is the last that was begun, and Settled says that it was completed or rejected. Edition is then what it
	// read, which is zero for a file that was gone.
	Version int64
	Settled bool
	Edition edition
	// Options is the hash of the format's options that the version was read under.
	Options uint64
}

// hashOptions leaves out the way to a registry, which has credentials and no bearing on the rows.
func hashOptions(options map[string]string) uint64 {
	options = maps.Clone(options)
	maps.DeleteFunc(options, func(name, _ string) bool { return strings.HasPrefix(name, "schema.registry") })
	return xxh3.HashString(fmt.Sprintf("%q", options))
}

func (r receipt) encode() []byte {
	stored, _ := binary.Append(nil, binary.LittleEndian, r) // cannot fail, for the size is fixed
	return stored
}

func parseReceipt(stored []byte) (r receipt, _ error) {
	if n, err := binary.Decode(stored, binary.LittleEndian, &r); err != nil || n != len(stored) {
		return receipt{}, errBadBookmark
	}
	return r, nil
}

// versioned is records of one version of an export.
type versioned struct {
	connectors.Records
	provenance
	export  string
	version int64
}

func (v *versioned) Decode() connectors.Rows {
	rows := v.Records.Decode()
	_, complete := v.Records.(completion)
	if rows.Columns == nil {
		rows.Columns = make([]*batch.Vector, len(v.fields))
	}
	for i, field := range v.fields {
		switch {
		case !v.wanted[i]:
		case field.Include == connectors.IncludeExport:
			rows.Columns[i] = batch.Of(connectors.ValidText(v.export)).Repeat(rows.Len)
		case field.Include == connectors.IncludeVersion:
			rows.Columns[i] = batch.Of(v.version).Repeat(rows.Len)
		case field.Include == connectors.IncludeComplete:
			rows.Columns[i] = batch.Of(complete).Repeat(rows.Len)
		case rows.Columns[i] == nil:
			rows.Columns[i] = batch.Nulls(field.Type.Kind, rows.Len)
		}
	}
	return rows
}

type decodedAlready struct {
	connectors.Records
	rows connectors.Rows
}

func (d decodedAlready) Decode() connectors.Rows { return d.rows }

// completion is the row that ends a version.
type completion struct{ path string }

func (completion) Decode() connectors.Rows        { return connectors.Rows{Len: 1, Synthetic: true} }
func (c completion) Origin(int) connectors.Origin { return connectors.Origin{Position: c.path} }
func (completion) Release()                       {}
