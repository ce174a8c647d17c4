// Package schemas is what Avro and Protobuf share, since the bytes of both mean nothing without their writer's schema.
// It finds that schema, in a Registry or in the options, and gathers records of several schemas into one Chunk of the
// declared columns.
//
// A registry's messages have Confluent's framing:
//
//	1 byte     zero
//	4 bytes    the schema's id, big-endian
//	the payload
package schemas

import (
	"cmp"
	"net/url"
	"os"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// The names of the options.
const (
	RegistryOption = "schema.registry"
	LocationOption = "schema.location"
	usernameOption = RegistryOption + ".username"
	passwordOption = RegistryOption + ".password"
)

// RegistryOptions say how to reach a registry.
var RegistryOptions = []connectors.Option{
	{Name: RegistryOption, Address: true, Doc: "URL of the schema registry, or several separated by commas."},
	{Name: usernameOption, Doc: "User name for the schema registry."},
	{Name: passwordOption, Secret: true, Doc: "Password for the schema registry."},
}

// Location names a file that holds the schema.
var Location = connectors.Option{Name: LocationOption, Path: true, Doc: "File that holds the schema."}

// Connection is the type of connection that holds RegistryOptions.
var Connection = connectors.Spec{
	Name: "schema_registry", Doc: "A Confluent schema registry.", ConnectionOptions: RegistryOptions,
	CheckConnection: func(options map[string]string) error {
		r, err := NewRegistry(options)
		if r == nil {
			return cmp.Or(err, optionError(RegistryOption, "option %q is required", RegistryOption))
		}
		return r.Check()
	},
}

// MaxSize is the most bytes that a schema may have.
const MaxSize = 16 << 20

// Path returns the file that a location names, which is a path or a file:// URL.
func Path(location string) (string, error) {
	if !strings.Contains(location, "://") {
		return location, nil
	}
	if rest, ok := strings.CutPrefix(location, "file://"); ok {
		if path, err := url.PathUnescape(rest); err == nil {
			return path, nil
		}
	}
	return "", connectors.InvalidOption(LocationOption, location, "Give a path or a file:// URL.")
}

// ReadFile returns the content of a file of schemas.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > MaxSize) {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "schema %q is not a file of at most %d MiB", path, MaxSize>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, pgerr.New(pgerr.UndefinedFile, "could not read the schema: %v", err)
	}
	return content, nil
}
