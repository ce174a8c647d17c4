package project

import (
	"fmt"
	"os"
	"slices"
)

// LoadDeclarations reads a spec, or a folder even if its files are numbered, and returns its declarations in order.
func LoadDeclarations(path string, vars map[string]string) ([]*Statement, error) {
	paths := []string{path}
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		paths, err = Find(path, ".sql", specSuffix)
	case !IsSpec(path):
		err = fmt.Errorf("%s is not a folder, nor a pipeline spec that ends in .json", path)
	}
	if err != nil {
		return nil, err
	}
	files, err := new(Project).read(paths, vars)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(files, (*File).isForTool); i >= 0 {
		return nil, fmt.Errorf("%s is a migration, for %s to run, and not a declaration", files[i].Path, files[i].tool())
	}
	return byDependency(files), nil
}
