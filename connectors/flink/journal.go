package flink

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Each task that has something to say is a writer, STREAM.TASK.TASKS, where the stream is the name of an output or the
// number of an input. At checkpoint K it seals what it has said since the last as one of
//
//	K.after.J.WRITER    which follows its own file for checkpoint J
//	K.from.R.WRITER     the first of an attempt, which follows whatever was there at the restored checkpoint R
//
// and K.complete appears once Flink has completed K. So from each writer's last file up to K, a chain leads back
// through exactly what is in that checkpoint, past the files of attempts that failed. Unlike Flink's own file sink,
// this marks a cut that is consistent across tasks, and needs no second phase.

// entry is a sealed file.
type entry struct {
	objects.Object
	writer
	tasks, checkpoint, previous int64
	isFirst                     bool
}

type writer struct {
	stream string
	task   int64
}

// journals is a listing of an epoch's output.
type journals struct {
	// entries are in order of their checkpoints, as is complete.
	entries  []entry
	complete []int64
}

func (f *Folder) journals(epoch int64) (j journals, _ error) {
	listed, err := f.files.List(f.path(epoch, journalsFolder), "")
	for _, o := range listed {
		switch checkpoint, parts := parseName(path.Base(o.Path)); {
		case len(parts) == 1 && parts[0] == "complete":
			j.complete = append(j.complete, checkpoint)
		case len(parts) == 5:
			e := entry{Object: o, checkpoint: checkpoint, isFirst: parts[0] == "from"}
			e.previous, e.stream, e.task, e.tasks = number(parts[1]), parts[2], number(parts[3]), number(parts[4])
			j.entries = append(j.entries, e)
		}
	}
	slices.Sort(j.complete)
	slices.SortFunc(j.entries, func(a, b entry) int { return cmp.Compare(a.checkpoint, b.checkpoint) })
	return j, err
}

// parseName returns the checkpoint that a file's name starts with, and its other parts.
func parseName(name string) (int64, []string) {
	parts := strings.Split(name, ".")
	if checkpoint := number(parts[0]); checkpoint >= 0 {
		return checkpoint, parts[1:]
	}
	return 0, nil
}

// number returns −1 for text that is none.
func number(text string) int64 {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	return -1
}

// between returns the files that lead from one completed checkpoint to a later one, in order.
func (j journals) between(from, to int64) (chosen []entry, _ error) {
	byWriter := map[writer][]entry{}
	for _, e := range j.entries {
		if from >= e.checkpoint {
			continue
		}
		byWriter[e.writer] = append(byWriter[e.writer], e)
		if !e.isFirst || e.task > 0 {
			continue
		}
		// An adaptive scheduler can restart a job with fewer tasks. The first then speaks for those that are gone.
		for other := range byWriter {
			if other.stream == e.stream && other.task >= e.tasks {
				byWriter[other] = append(byWriter[other], entry{checkpoint: e.checkpoint, previous: e.previous, isFirst: true})
			}
		}
	}
	for _, chain := range byWriter {
		wanted, mustExist := to, false
		for _, e := range slices.Backward(chain) {
			if e.checkpoint > wanted || mustExist && e.checkpoint != wanted {
				continue
			}
			if e.isFirst && e.previous < from {
				return nil, errBroken("the job has gone back to checkpoint %d, after giving the output of %d", e.previous, from)
			}
			chosen, wanted, mustExist = append(chosen, e), e.previous, !e.isFirst && e.previous > from
		}
		if mustExist {
			return nil, errBroken("the output of checkpoint %d is missing from the staging folder", wanted)
		}
	}
	slices.SortFunc(chosen, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.checkpoint, b.checkpoint), strings.Compare(a.Path, b.Path))
	})
	return slices.DeleteFunc(chosen, func(e entry) bool { return e.Path == "" }), nil
}

func errBroken(format string, args ...any) error {
	return pgerr.New(pgerr.DataCorrupted, format, args...).Hintf("Drop the view or sink, and create it again.")
}

// Output is what a job has said up to a checkpoint, since an earlier one.
type Output struct {
	Checkpoint int64
	// Streams has the records of each output by its name, and those of each input by its number.
	Streams map[string][]Record
}

// harvestBytes is about how much output is read at once, unless a single checkpoint has more.
const harvestBytes = 64 << 20

// Harvest reads what follows a checkpoint, and stays there if nothing does. Final is the last checkpoint of a job that
// has ended, which may not have been announced. It is 0 for one that runs.
func (f *Folder) Harvest(epoch, after, final int64) (Output, error) {
	out := Output{Checkpoint: after, Streams: map[string][]Record{}}
	seen, err := f.journals(epoch)
	if final > 0 {
		seen.complete = append(slices.DeleteFunc(seen.complete, func(k int64) bool { return k > final }), final)
	}
	if out.Checkpoint = seen.cut(after); err != nil || out.Checkpoint == after {
		return out, err
	}
	// A listing takes time, so the first may have seen a mark and missed a file from before it.
	if seen, err = f.journals(epoch); err != nil {
		return out, err
	}
	entries, err := seen.between(after, out.Checkpoint)
	for _, e := range entries {
		if err == nil {
			out.Streams[e.stream], err = f.read(out.Streams[e.stream], e)
		}
	}
	return out, err
}

// cut returns the completed checkpoint to read up to.
func (j journals) cut(after int64) int64 {
	var size int64
	to, entries := after, j.entries
	for _, checkpoint := range j.complete {
		for ; len(entries) > 0 && entries[0].checkpoint <= checkpoint; entries = entries[1:] {
			if entries[0].checkpoint > after {
				size += entries[0].Size
			}
		}
		if size > harvestBytes && to > after {
			break
		}
		to = max(to, checkpoint)
	}
	return to
}

func (f *Folder) read(records []Record, e entry) ([]Record, error) {
	data, _, err := f.files.Load(e.Path)
	if err != nil {
		return nil, err
	}
	records, isSound := appendRecords(records, data)
	if !isSound || int64(len(data)) != e.Size {
		return nil, errBroken("the file %q in the staging folder is damaged", path.Base(e.Path))
	}
	return records, nil
}

// RemoveJournals removes the output up to a checkpoint, and the drafts that failed attempts began before it.
func (f *Folder) RemoveJournals(epoch, upTo int64) error {
	return f.removeIf(f.path(epoch, journalsFolder), func(name string) bool {
		// A draft is named for the checkpoint before it.
		checkpoint, parts := parseName(name)
		return parts != nil && (checkpoint < upTo || checkpoint == upTo && !strings.HasSuffix(name, ".draft"))
	})
}
