package objects

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	s3Scheme   = "s3://"
	hdfsScheme = "hdfs://"
)

// IsURL reports whether a path is in an object store.
func IsURL(path string) bool {
	return strings.HasPrefix(path, s3Scheme) || strings.HasPrefix(path, hdfsScheme)
}

// Location is a URL, and the way to its store.
type Location struct {
	// Origin is the URL up to Path, with the slash between them.
	Origin, Path string
	// IsFolder says that the URL can name nothing else.
	IsFolder bool
	// Immutable says that an object can be replaced but never grows.
	Immutable bool
	// Open touches nothing outside. Once the context ends, the store's calls fail promptly.
	Open func(context.Context) (Store, error)
}

// Locate reads the URL in an option, and returns nil if that holds a local path. The URL is taken as it is written:
// ? is a wildcard and % is itself.
func Locate(options map[string]string, name string) (*Location, error) {
	url := options[name]
	if !strings.HasPrefix(url, s3Scheme) {
		for _, option := range Options {
			if _, given := options[option.Name]; given {
				err := pgerr.New(pgerr.InvalidParameterValue, "option %q is only for a path on S3", option.Name)
				return nil, &connectors.OptionError{Name: option.Name, Err: err.Hintf("Such a path begins with s3://.")}
			}
		}
	}
	if !IsURL(url) {
		return nil, nil
	}
	scheme, rest, _ := strings.Cut(url, "://")
	authority, path, _ := strings.Cut(rest, "/")
	l := &Location{
		Origin: scheme + "://" + authority + "/", Path: strings.TrimSuffix(path, "/"),
		IsFolder: path == "" || strings.HasSuffix(path, "/"), Immutable: strings.HasPrefix(url, s3Scheme),
	}
	if path != "" && slices.ContainsFunc(strings.Split(l.Path, "/"), isNoName) {
		return nil, connectors.InvalidOption(name, url, "Write the path without //, . or .. in it.")
	}
	invalid := func(hint string) error { return connectors.InvalidOption(name, url, hint) }
	var err error
	if l.Immutable {
		l.Open, err = s3Opener(authority, options, invalid)
	} else {
		l.Open, err = hdfsOpener(authority, invalid)
	}
	return l, err
}

func isNoName(name string) bool { return name == "" || name == "." || name == ".." }
