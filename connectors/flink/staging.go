package flink

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	manifestFile      = "manifest.json"
	piecesFolder      = "in"
	journalsFolder    = "out"
	checkpointsFolder = "checkpoints"
	savepointsFolder  = "savepoints"
)

// Folder is one view's part of the staging folder.
type Folder struct {
	files objects.Workspace
	root  string
	// manifest and version are those that were last read or written.
	manifest []byte
	version  string
}

// Open returns the folder of a view, which need not exist yet. The caller must Close it.
func (e *Engine) Open(ctx context.Context, identity string) (*Folder, error) {
	if e.location == nil {
		return &Folder{files: objects.Disk(), root: strings.TrimPrefix(e.folderOf(identity), fileScheme)}, nil
	}
	store, err := e.location.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &Folder{files: store.(objects.Workspace), root: objects.Join(e.location.Path, identity)}, nil
}

func (e *Engine) checkStaging(ctx context.Context) error {
	trial, err := e.Open(ctx, "trial-"+rand.Text())
	if err != nil {
		return err
	}
	defer trial.Close()
	if err := trial.Offer(Manifest{}); err != nil {
		return pgerr.New(pgerr.IOError, "could not write to the staging folder: %v", err)
	}
	return trial.Remove()
}

// Close releases what the folder has open.
func (f *Folder) Close() { f.files.Close() }

func (f *Folder) path(names ...any) string {
	full := f.root
	for _, name := range names {
		full += fmt.Sprint("/", name)
	}
	return full
}

// Manifest tells a job what there is to read.
type Manifest struct {
	Epoch int64 `json:"epoch"`
	// Serial rises with each change, so that a store which is behind its job can be told.
	Serial int64    `json:"serial"`
	Inputs []Supply `json:"inputs,omitempty"`
}

// Supply is what there is of one input: some pieces of a relay, or else files and their source's watermark.
type Supply struct {
	Pieces    int64  `json:"pieces"`
	Files     []File `json:"files,omitempty"`
	Watermark int64  `json:"watermark"`
}

// File is a file that a job is to read up to a size. The job knows it by its number.
type File struct {
	Number int64  `json:"number"`
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	// Whole says that a last line with no newline is a record.
	Whole bool `json:"whole"`
	// Head is the CRC-32 of its first HeadBytes, by which the job sees if another file has taken the path.
	Head      uint32 `json:"head"`
	HeadBytes int64  `json:"headBytes"`
}

// Offered returns the manifest that is there, or an empty one. It must be called before Offer can replace that.
func (f *Folder) Offered() (m Manifest, err error) {
	if f.manifest, f.version, err = f.files.Load(f.path(manifestFile)); err != nil || f.manifest == nil {
		return m, err
	}
	return m, json.Unmarshal(f.manifest, &m)
}

// Offer replaces the manifest, unless that says the same already.
func (f *Folder) Offer(m Manifest) error {
	text, _ := json.Marshal(m) // plain data always marshals
	if bytes.Equal(text, f.manifest) {
		return nil
	}
	version, err := f.files.Swap(f.path(manifestFile), text, f.version)
	if errors.Is(err, objects.ErrChanged) {
		return errors.New("something else has changed or removed the manifest in the staging folder")
	} else if err == nil {
		f.manifest, f.version = text, version
	}
	return err
}

func (f *Folder) piece(input int, number int64) string {
	return f.path(piecesFolder, fmt.Sprint(input, ".", number))
}

// WritePiece makes a piece of a relay durable. Until the manifest offers it, it can be written again.
func (f *Folder) WritePiece(input int, number int64, piece *Piece, watermark int64) error {
	draft, err := f.files.Draft(f.piece(input, number))
	if err != nil {
		return err
	}
	if _, err := draft.Write(piece.finish(watermark)); err != nil {
		return err
	}
	ticket, err := draft.Stage()
	if err != nil {
		return err
	}
	return f.files.Publish(f.piece(input, number), ticket)
}

// Checkpoint is one of Flink's checkpoints or savepoints. Its path is within the folder.
type Checkpoint struct {
	ID   int64  `json:"id"`
	Path string `json:"path"`
}

// metadataFile is written last of all in a checkpoint. It has a magic number, a version and then the identifier.
const metadataFile = "_metadata"

// LastCheckpoint returns the newest that the job of an epoch has completed, or a zero one.
func (f *Folder) LastCheckpoint(epoch int64) (last Checkpoint, _ error) {
	for _, kind := range []string{checkpointsFolder, savepointsFolder} {
		listed, err := f.files.List(f.path(epoch, kind), "")
		if err != nil {
			return last, err
		}
		for _, o := range listed {
			c := Checkpoint{Path: fmt.Sprint(epoch, "/", kind, "/", path.Base(o.Path))}
			if c.ID, err = f.Identify(c.Path); err != nil {
				return last, err
			} else if c.ID > last.ID {
				last = c
			}
		}
	}
	return last, nil
}

// Identify returns the identifier of the checkpoint at a path, or 0 if no whole one is there.
func (f *Folder) Identify(checkpoint string) (int64, error) {
	metadata, _, err := f.files.Load(f.path(checkpoint, metadataFile))
	if len(metadata) < 16 {
		return 0, err
	}
	return int64(binary.BigEndian.Uint64(metadata[8:])), nil
}

// RemovePieces removes those of each input that are below its number in a list.
func (f *Folder) RemovePieces(below []int64) error {
	return f.removeIf(f.path(piecesFolder), func(name string) bool {
		var input, number int64
		_, err := fmt.Sscanf(name, "%d.%d", &input, &number)
		return err == nil && input < int64(len(below)) && number < below[input]
	})
}

// RemoveEpochs removes all that the jobs before an epoch have left.
func (f *Folder) RemoveEpochs(before int64, but Checkpoint) error {
	return f.removeIf(f.root, func(name string) bool {
		epoch, err := strconv.ParseInt(name, 10, 64)
		return err == nil && epoch < before && !strings.HasPrefix(but.Path, name+"/")
	})
}

func (f *Folder) removeIf(folder string, isSpent func(name string) bool) error {
	listed, err := f.files.List(folder, "")
	for _, o := range listed {
		if err == nil && isSpent(path.Base(o.Path)) {
			err = f.files.Remove(o.Path)
		}
	}
	return err
}

// Withdraw removes the manifest, which ends any job that still runs.
func (f *Folder) Withdraw() error { return f.files.Remove(f.path(manifestFile)) }

// Remove removes the folder and all that is in it.
func (f *Folder) Remove() error { return f.files.Remove(f.root) }
