package project

import (
	"fmt"
	"os"
	"slices"
)

// LoadDeclarations reads a folder as declarations, even if its files are numbered, and returns them in order.
func LoadDeclarations(folder string, vars map[string]string) ([]*Statement, error) {
	if info, err := os.Stat(folder); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", folder)
	}
	paths, err := Find(folder, ".sql")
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
