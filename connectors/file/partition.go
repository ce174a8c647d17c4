package file

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	partitionOption = "partition_by"
	// nullPartition is Hive's name for NULL.
	nullPartition = "__HIVE_DEFAULT_PARTITION__"
	// A file system takes 255 bytes in a name, and S3 1,024 in a key, of which the partitions get a share.
	maxNameBytes, maxPartitionBytes = 255, 640
	maxPartitionColumns             = 8
)

// partitioner names the folders of rows as Hive does: a=1/b=x/.
type partitioner struct {
	columns  []int
	labels   []string
	printers []codec.Printer
	key      []byte
}

// newPartitioner returns nil for a sink without partitions.
func newPartitioner(config connectors.SinkConfig) (*partitioner, error) {
	list, given := config.Options[partitionOption]
	if !given {
		return nil, nil
	}
	var names []string
	for _, column := range config.Columns {
		names = append(names, column.Name)
	}
	p := &partitioner{}
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		i := slices.Index(names, name)
		switch {
		case i < 0:
			err := pgerr.New(pgerr.UndefinedColumn, "column %q named in %s does not exist", name, partitionOption)
			return nil, &connectors.OptionError{Name: partitionOption, Err: err.Suggest(name, names)}
		case slices.Contains(p.columns, i) || len(p.columns) == maxPartitionColumns:
			return nil, connectors.InvalidOption(partitionOption, list,
				fmt.Sprintf("List up to %d columns, each once.", maxPartitionColumns))
		}
		column := config.Columns[i]
		p.columns, p.labels = append(p.columns, i), append(p.labels, escapeName(column.Name)+"=")
		p.printers = append(p.printers, codec.CastPrinter(column.Type.Kind, config.Zone))
	}
	return p, nil
}

// divide visits a copy of the rows of each partition, in their order.
func (p *partitioner) divide(changes *batch.Batch, visit func(folder string, rows *batch.Batch)) {
	var groups [][]int32
	numbers := map[string]int{}
	for row := range changes.Len() {
		key := p.keyOf(changes, row)
		n, known := numbers[string(key)]
		if !known {
			n, groups = len(groups), append(groups, nil)
			numbers[string(key)] = n
		}
		groups[n] = append(groups[n], int32(row))
	}
	for _, rows := range groups {
		visit(p.folderOf(changes, int(rows[0])), changes.Take(rows))
	}
}

// keyOf goes by text, since equal values such as 1.0 and 1.00 can have different folders. The next call reuses it.
func (p *partitioner) keyOf(changes *batch.Batch, row int) []byte {
	p.key = p.key[:0]
	for i, c := range p.columns {
		if !changes.Columns[c].IsNull(row) {
			p.key = p.printers[i](append(p.key, '='), changes.Columns[c], row)
		}
		p.key = append(p.key, 0)
	}
	return p.key
}

func (p *partitioner) folderOf(changes *batch.Batch, row int) (folder string) {
	for i, c := range p.columns {
		value := nullPartition
		if !changes.Columns[c].IsNull(row) {
			value = escapeName(string(p.printers[i](nil, changes.Columns[c], row)))
			if value == nullPartition {
				value = "%5F" + value[1:]
			}
		}
		folder += unhide(shorten(p.labels[i]+value, min(maxNameBytes-4, maxPartitionBytes/len(p.columns)))) + "/"
	}
	return folder
}

// escapeName writes all but letters, digits, "-", "_" and "." as in a URL.
func escapeName(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.", r) {
			escaped.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	return escaped.String()
}

// unhide escapes what would make readers pass over a folder as hidden or unfinished.
func unhide(name string) string {
	if name[0] == '.' || name[0] == '_' {
		name = fmt.Sprintf("%%%02X", name[0]) + name[1:]
	}
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && isScratch(name) {
		return name[:dot] + "%2E" + name[dot+1:]
	}
	return name
}

// shorten ends a name that is too long with a hash of it. To fail would stop the sink for good, and the rows keep the
// whole value.
func shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	hash := fmt.Sprintf("~%016x", xxh3.HashString(name))
	end := limit - len(hash)
	for !utf8.RuneStart(name[end]) || strings.Contains(name[end-2:end], "%") {
		end--
	}
	return name[:end] + hash
}
