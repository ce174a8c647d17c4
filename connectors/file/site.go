package file

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	refreshOption = "refresh.interval.sec"
	// checkTimeout is how long CREATE waits for an object store to answer.
	checkTimeout = 30 * time.Second
)

// site is where a source's files are.
type site struct {
	pattern pattern
	// location is nil for the server's disks. Otherwise refresh is the least time between listings.
	location *objects.Location
	refresh  time.Duration
}

func parseSite(options map[string]string) (p site, err error) {
	if p.pattern, err = parsePattern(options["path"]); err != nil {
		return p, err
	}
	if p.location, err = objects.Locate(options, "path"); err != nil {
		return p, err
	}
	if p.location != nil {
		p.pattern, p.refresh = pattern(options["path"]), time.Second
	}
	text, given := options[refreshOption]
	seconds, err := strconv.ParseInt(text, 10, 32)
	switch {
	case !given:
	case p.location == nil:
		return p, connectors.InvalidOption(refreshOption, text, "It is for S3 and HDFS. Local files are watched closely.")
	case err != nil || seconds < 1:
		return p, connectors.InvalidOption(refreshOption, text, "Give a whole number of seconds, from 1.")
	default:
		p.refresh = time.Duration(seconds) * time.Second
	}
	return p, nil
}

func (p site) hasWildcards() bool {
	if p.location != nil {
		return isGlob(p.location.Path)
	}
	return p.pattern.root() != string(p.pattern)
}

// checkConnection reports why the object store of a connection, source or sink does not answer.
func checkConnection(options map[string]string) error {
	name := "path"
	if _, given := options[name]; !given {
		name = connectors.RootOption
	}
	location, err := objects.Locate(options, name)
	if location == nil || err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
	defer cancel()
	store, err := location.Open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	folder, _ := splitGlob(location)
	return sinkError(store.Check(folder))
}

// testRoot reports a local root that is not there, which a sink would create.
func testRoot(options map[string]string) error {
	root := options[connectors.RootOption]
	if location, err := objects.Locate(options, connectors.RootOption); root == "" || location != nil || err != nil {
		return err
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return pgerr.New(pgerr.UndefinedFile, "there is no folder %q on the server", root)
	}
	return nil
}

// splitGlob parts a location into the folder that it certainly names, and a pattern for each level below that.
func splitGlob(l *objects.Location) (folder string, levels []string) {
	if l.Path != "" {
		levels = strings.Split(l.Path, "/")
	}
	if l.IsFolder {
		levels = append(levels, "*")
	}
	for len(levels) > 1 && !isGlob(levels[0]) {
		folder, levels = objects.Join(folder, levels[0]), levels[1:]
	}
	return folder, levels
}
