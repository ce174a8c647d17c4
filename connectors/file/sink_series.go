package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// series is the numbered files of one sink. Other sinks of the same name, dropped or alive in another
// schema or process, may share its folder and so its numbers. A hidden ledger says whose each file is:
// a line "number identity" is appended before the file is made, and the first line for a number wins.
// Replay follows the ledger, so it finds the sink's own files and no others, even once they are removed.
// A sink of whole files adds a second line when each is finished: see sealFormat.
type series struct {
	folder, stem, extension string
	identity                string
}

func newSeries(config connectors.SinkConfig, extension string) series {
	return series{config.Options["path"], stemOf(config.Name), extension, strconv.Quote(config.Identity)}
}

// stemOf is in lower case, to keep two names from meaning one file where the file system ignores case.
func stemOf(sink string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return '_'
	}, sink)
}

func (s series) path(number int) string {
	return filepath.Join(s.folder, fmt.Sprintf("%s-%06d%s", s.stem, number, s.extension))
}

func (s series) ledgerPath() string { return filepath.Join(s.folder, "."+s.stem+".ledger") }

// draftPath hides a file from globs by both ends of its name.
func (s series) draftPath(number int) string {
	return filepath.Join(s.folder, "."+filepath.Base(s.path(number))+".draft")
}

// resume reads a sink's state, if it has one, and readies the folder.
func (s series) resume(state []byte, into any) error {
	if state == nil {
		if err := refuseFileName(s.folder); err != nil {
			return err
		}
	} else if err := json.Unmarshal(state, into); err != nil {
		return pgerr.New(pgerr.DataCorrupted, "could not read the state of a file sink: %v", err)
	}
	return sinkError(s.prepare())
}

// prepare makes the folder and proves that it can be written.
func (s series) prepare() error {
	if err := objects.MakeFolder(filepath.Clean(s.folder)); err != nil {
		return err
	}
	probe, err := os.CreateTemp(s.folder, ".probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// finished reports whether the sink has gone on from a file to a later one.
func (s series) finished(number int) (bool, error) {
	successor, _, err := s.readLedger(number)
	return successor != 0, err
}

// next returns the file that follows a given one, claiming a new number unless this is a replay.
func (s series) next(after int) (int, error) {
	for {
		successor, highest, err := s.readLedger(after)
		if err != nil || successor != 0 {
			return successor, err
		}
		present, err := s.highestPresent()
		if err != nil {
			return 0, err
		}
		last := max(after, highest, present)
		if last == math.MaxInt {
			return 0, pgerr.New(pgerr.ProgramLimitExceeded, "no file number is left after %q", s.path(last))
		}
		if err := s.record(s.claim(last + 1)); err != nil {
			return 0, err
		}
	}
}

// claim is the line of the ledger that makes a file the sink's.
func (s series) claim(number int) string { return fmt.Sprintf("%d %s", number, s.identity) }

// readLedger returns this sink's first file after a given one, and the highest of any sink, or 0 for none.
func (s series) readLedger(after int) (successor, highest int, err error) {
	lines, err := s.ledgerLines()
	if err != nil {
		return 0, 0, err
	}
	for _, line := range lines {
		digits, owner, _ := strings.Cut(line, " ")
		number := fileNumber(digits)
		if number <= highest { // it lost a race, was torn by a crash, or is a seal
			continue
		}
		if highest = number; successor == 0 && number > after && owner == s.identity {
			successor = number
		}
	}
	return successor, highest, nil
}

func (s series) ledgerLines() ([]string, error) {
	ledger, err := os.ReadFile(s.ledgerPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Split(string(ledger), "\n"), err
}

// sealFormat follows a sink's identity in the line that commits a whole file. A torn one lacks the full stop.
const sealFormat = " sealed file %d at epoch %d row %d ."

// lastSeal returns the sink's latest seal, which is zero if it has none.
func (s series) lastSeal() (seal, error) {
	lines, err := s.ledgerLines()
	for _, line := range slices.Backward(lines) {
		var last seal
		if rest, ok := strings.CutPrefix(line, s.identity); ok {
			if _, err := fmt.Sscanf(rest, sealFormat, &last.File, &last.Epoch, &last.Rows); err == nil {
				return last, nil
			}
		}
	}
	return seal{}, err
}

// publish seals a durable draft and gives it its name. It may be repeated as long as the draft exists.
func (s series) publish(end seal) error {
	if err := s.record(s.identity + fmt.Sprintf(sealFormat, end.File, end.Epoch, end.Rows)); err != nil {
		return err
	}
	if err := os.Rename(s.draftPath(end.File), s.path(end.File)); err != nil {
		return &fs.PathError{Op: "rename", Path: s.draftPath(end.File), Err: errors.Unwrap(err)}
	}
	return objects.SyncFolder(s.folder)
}

func (s series) highestPresent() (int, error) {
	entries, err := os.ReadDir(s.folder)
	highest := 0
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(strings.ToLower(entry.Name()), s.stem+"-"); ok {
			digits, _, _ := strings.Cut(rest, ".")
			highest = max(highest, fileNumber(digits))
		}
	}
	return highest, err
}

// fileNumber returns the number that digits spell, or 0.
func fileNumber(digits string) int {
	number, err := strconv.Atoi(digits)
	if err != nil {
		return 0
	}
	return number
}

// record adds a line to the ledger, durably.
func (s series) record(line string) error {
	ledger, err := os.OpenFile(s.ledgerPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	// The line end comes first, to close a line that a crash left torn.
	_, err = ledger.WriteString("\n" + line)
	return errors.Join(err, ledger.Sync(), ledger.Close(), objects.SyncFolder(s.folder))
}
