// Package project reads the SQL files and folders that a user keeps, and puts their statements in the order in which
// they are to run. It knows nothing of a database.
//
// A folder holds either migrations, which run in the natural order of their names and may each have a part that
// undoes them, or declarations, which may be written in any order and run after what they name.
//
// Every statement is parsed by itself, and one that cannot be is still listed, with its error.
package project

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// File is a file of SQL.
type File struct {
	Path string
	// SQL has its variables filled in, and no byte order mark.
	SQL string
	// Origin is set if the file is a pipeline spec, which SQL was translated from. Faults are then its problems.
	Origin *Origin
	Faults []*Statement
	// err says why the file is not text that can be read.
	err *pgerr.Error
}

// Step is a script, a migration, or all the declarations of a folder.
type Step struct {
	// Down undoes Up. It is not part of the sequence.
	Up, Down []*Statement
}

// Project is some files and folders, one after another.
type Project struct {
	Files []*File
	Steps []Step
	// Kinds says what the folders were taken to hold, such as "declarations" or "goose migrations".
	Kinds []string
}

// Load reads files and folders, and fills in their variables. A file that is named is a script, which runs as it is
// written. A folder's files are those that end in .sql or .pipeline.json, at any depth.
func Load(paths []string, vars map[string]string) (*Project, error) {
	p := &Project{}
	var named []*File
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		found := []string{path}
		if info.IsDir() {
			if found, err = Find(path, ".sql", specSuffix); err != nil {
				return nil, err
			}
		}
		files, err := p.read(found, vars)
		if err != nil {
			return nil, err
		}
		if info.IsDir() {
			p.Steps, named = slices.Concat(p.Steps, inSequence(named), p.arrange(files)), nil
		} else {
			named = append(named, files...)
		}
	}
	p.Steps = append(p.Steps, inSequence(named)...)
	return p, nil
}

// Find lists the files under a folder that have one of some extensions, in natural order. It leaves out what is hidden,
// and fails if there are none.
func Find(folder string, extensions ...string) (paths []string, _ error) {
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		endsWith := func(extension string) bool { return strings.HasSuffix(strings.ToLower(path), extension) }
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return fmt.Errorf("in %s: %w", folder, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.ContainsFunc(extensions, endsWith):
			paths = append(paths, filepath.Join(folder, path))
		}
		return nil
	})
	if err == nil && paths == nil {
		err = fmt.Errorf("%s has no %s files", folder, strings.Join(extensions, " or "))
	}
	slices.SortFunc(paths, compareNaturally)
	return paths, err
}

// read adds files to the project, but for those that it has.
func (p *Project) read(paths []string, vars map[string]string) (files []*File, _ error) {
	for _, path := range paths {
		if slices.ContainsFunc(p.Files, func(f *File) bool { return filepath.Clean(f.Path) == filepath.Clean(path) }) {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		file := &File{Path: path}
		if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
			file.err = pgerr.New(pgerr.CharacterNotInRepertoire, "the file is in UTF-16").Hintf("Save it as UTF-8.")
		} else if IsSpec(path) {
			file = ReadSpec(path, string(text), vars)
		} else {
			file.SQL = parser.Substitute(expandEnvironment(strings.TrimPrefix(string(text), "\ufeff")), vars)
		}
		files, p.Files = append(files, file), append(p.Files, file)
	}
	return files, nil
}

// arrange orders the files under a folder: the migrations of each folder that has them, and then all the others as
// declarations.
func (p *Project) arrange(files []*File) (steps []Step) {
	var folders []string
	within := map[string][]*File{}
	var declaring []*File
	for _, f := range files {
		if IsSpec(f.Path) {
			declaring = append(declaring, f)
			continue
		}
		folder := f.series()
		if within[folder] == nil {
			folders = append(folders, folder)
		}
		within[folder] = append(within[folder], f)
	}
	for _, folder := range folders {
		if areMigrations(within[folder]) {
			steps = append(steps, inSequence(within[folder])...)
			p.noteKind(kindOf(within[folder]) + " migrations")
		} else {
			declaring = append(declaring, within[folder]...)
		}
	}
	if declaring != nil {
		steps = append(steps, Step{Up: byDependency(declaring)})
		p.noteKind("declarations")
	}
	return steps
}

func (p *Project) noteKind(kind string) {
	if !slices.Contains(p.Kinds, kind) {
		p.Kinds = append(p.Kinds, kind)
	}
}
