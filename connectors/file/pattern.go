package file

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// pattern is the path option: a file, a folder or a glob. Unlike filepath.Glob it reports a folder that
// cannot be listed, and takes a name literally when that name exists, as "reports [old]" may.
type pattern string

func parsePattern(text string) (pattern, error) {
	if text == "" {
		return "", pgerr.New(pgerr.InvalidParameterValue, "path must not be empty")
	}
	for name := range strings.SplitSeq(filepath.ToSlash(text), "/") {
		if name == "**" {
			return "", pgerr.Unsupported("** in a path").Hintf("Write one * for each level of folders.")
		}
		if _, err := path.Match(name, ""); err != nil {
			return "", pgerr.New(pgerr.InvalidParameterValue, "path %q is not a valid glob", text).
				Hintf(`Put a backslash before a [ or \ that is part of a name.`)
		}
	}
	return pattern(filepath.Clean(text)), nil
}

const globCharacters = `*?[\`

func isGlob(path string) bool { return strings.ContainsAny(path, globCharacters) }

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// root returns the part of the pattern before its first wildcard.
func (p pattern) root() string {
	root := string(p)
	for isGlob(root) && !exists(root) {
		root = filepath.Dir(root)
	}
	return root
}

// check fails if the root does not exist, which is more likely a mistake than an empty source.
func (p pattern) check() error {
	root := p.root()
	if _, err := os.Stat(root); err != nil {
		return cannotRead(root, err)
	}
	return nil
}

// folderExists reports whether the place where the files belong is there, so that their absence means
// something. A path that once named the file itself is not that place.
func (p pattern) folderExists(file string) bool {
	if file == string(p) {
		return exists(filepath.Dir(file))
	}
	return exists(p.root())
}

// list returns the files that match now. A root that does not exist has none.
func (p pattern) list() ([]entry, error) {
	root := p.root()
	info, err := os.Stat(root)
	switch {
	case isAbsent(err):
		return nil, nil
	case err != nil:
		return nil, cannotRead(root, err)
	case root != string(p):
		below, _ := filepath.Rel(root, string(p)) // cannot fail, for root is a prefix
		return glob(root, strings.Split(below, string(filepath.Separator)))
	case info.IsDir():
		return listFolder(root)
	case !info.Mode().IsRegular():
		return nil, pgerr.New(pgerr.WrongObjectType, "%q is not a regular file or a folder", root).
			Hintf("A source must be able to read its input again. Write the stream to a file, and read that.")
	}
	return []entry{newEntry(root, info)}, nil
}

func listFolder(folder string) ([]entry, error) { return glob(folder, []string{"*"}) }

// glob returns the regular files below a folder that match a pattern for each level.
func glob(folder string, levels []string) ([]entry, error) {
	names, err := matchingNames(folder, levels[0])
	if err != nil {
		return nil, err
	}
	entries := make([]entry, 0, len(names))
	for _, name := range names {
		path := filepath.Join(folder, name)
		if len(levels) > 1 {
			below, err := glob(path, levels[1:])
			if err != nil {
				return nil, err
			}
			entries = append(entries, below...)
		} else if e, found, err := statEntry(path); err != nil {
			return nil, err
		} else if found {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func matchingNames(folder, level string) ([]string, error) {
	if !isGlob(level) {
		return []string{level}, nil
	}
	children, err := os.ReadDir(folder)
	if err != nil && !isAbsent(err) {
		return nil, cannotRead(folder, err)
	}
	var names []string
	for _, child := range children {
		if matches(level, child.Name()) {
			names = append(names, child.Name())
		}
	}
	return names, nil
}

// matches passes over scratch files, unless the level of the pattern asks for them.
func matches(level, name string) bool {
	matched, _ := filepath.Match(level, name)
	return matched && (!isScratch(name) || isScratch(level))
}

var (
	scratchPrefixes = []string{".", "_", "~$"}
	scratchSuffixes = []string{"~", ".swp", ".swx", ".tmp", ".temp", ".part", ".partial", ".crdownload", ".crc"}
)

// isScratch reports whether a name is hidden, or one that programs use for locks, markers and work in progress.
func isScratch(name string) bool {
	return strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") ||
		slices.ContainsFunc(scratchPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.ContainsFunc(scratchSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
