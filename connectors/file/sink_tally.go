package file

import (
	"errors"
	"fmt"

	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// tallyFormat has the last file number of a seal, and how many of its files have been published.
const tallyFormat = "seal %d published %d\n"

// tally counts published files on S3. There, a draft and its object that are both missing may have been lost or
// consumed, and are taken for lost. The tally confines that doubt to the one file that a crash interrupted. It is apart
// from the ledger, which is too large to write after each file. A nil tally counts nothing.
type tally struct {
	to            objects.Destination
	path, version string
}

// load returns how many of a seal's files are known to have been published.
func (t *tally) load(of seal) (int, error) {
	if t == nil {
		return 0, nil
	}
	data, version, err := t.to.Load(t.path)
	t.version = version
	var file, published int
	if n, _ := fmt.Sscanf(string(data), tallyFormat, &file, &published); n != 2 || file != of.File {
		return 0, err
	}
	return published, err
}

func (t *tally) record(of seal, published int) (err error) {
	if t == nil {
		return nil
	}
	t.version, err = t.to.Swap(t.path, fmt.Appendf(nil, tallyFormat, of.File, published), t.version)
	return explainRival(t.path, err)
}

// explainRival words the error of a Swap, which may be nil.
func explainRival(path string, err error) error {
	if errors.Is(err, objects.ErrChanged) {
		return pgerr.New(pgerr.ObjectInUse, "the sink's record %q has been changed by something else", path)
	}
	return err
}
