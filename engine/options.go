package engine

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/file"
	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// optionList is the WITH or the FORMAT of a connector that is being defined.
type optionList struct {
	manifest []connectors.Option
	clear    map[string]string
	*catalog.Indirect
	// connects is the type of connection that the list can name.
	connects string
	// altering says that the object exists already.
	altering bool
}

// listsOf returns the lists of a new object, or of a copy of one, ready to be changed.
func (n names) listsOf(o *catalog.Object) (with, format optionList, err error) {
	c := o.Connector
	for _, m := range []*map[string]string{&c.Options, &c.FormatOptions} {
		if *m == nil {
			*m = map[string]string{}
		}
	}
	altering := n.catalog.Object(o.ID) != nil
	with = optionList{nil, c.Options, &c.Indirect, c.Name, altering}
	format = optionList{formatManifest(c), c.FormatOptions, &c.FormatIndirect, registry.SchemaRegistry, altering}
	with.manifest, err = endpoint.Manifest(o)
	return with, format, err
}

func formatManifest(c *catalog.Connector) []connectors.Option {
	// An encoding that does not exist is for the connector to refuse.
	if encoding, err := encodings.Find(c.Encoding); err == nil {
		return encoding.Options()
	}
	return nil
}

// declared returns what a manifest says of an option, or the zero value.
func declared(manifest []connectors.Option, name string) connectors.Option {
	for _, option := range manifest {
		if prefix, suffix, perColumn := strings.Cut(option.Name, "*"); option.Name == name ||
			perColumn && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) {
			return option
		}
	}
	return connectors.Option{}
}

// setOptions puts options in a list, and returns them as they may be shown.
func (n names) setOptions(list optionList, options []parser.Option) (shown []parser.Option, err error) {
	// The connection comes first, since it can change what a path means.
	shared, _ := takeOption(options, parser.ConnectionOption)
	if shared != nil {
		if list.Connection, err = n.connectionFor(list, *shared); err != nil {
			return nil, pgerr.From(err).At(shared.Name.Location)
		}
	}
	for _, option := range options {
		text, err := n.setOption(list, option)
		if err != nil {
			return nil, pgerr.From(err).At(option.Name.Location)
		}
		option.Text = text
		shown = append(shown, option)
	}
	return shown, nil
}

func (n names) setOption(list optionList, option parser.Option) (shown string, err error) {
	name := option.Name.Text
	delete(list.clear, name)
	delete(list.Secrets, name)
	delete(list.Sealed, name)
	entry := declared(list.manifest, name)
	censored, password := secrets.HidePassword(option.Value)
	if entry.Path && n.isRooted(list) {
		entry.Path = false
	}
	switch {
	case name == parser.ConnectionOption, option.Text == "":
	case n.mayGive(entry) != nil:
		return "", n.mayGive(entry)
	case option.Secret:
		secret, err := n.relationOfKind(option.Object, catalog.Secret)
		if err == nil {
			err = n.actor().Need(secret, catalog.Usage)
		}
		if err != nil {
			return "", err
		}
		put(&list.Secrets, name, secret.ID)
	case entry.Path:
		list.clear[name], err = absolute(option.Value, list.connects)
	case entry.Secret || password != "":
		if entry.Secret {
			censored, password = secrets.Placeholder, option.Value
		}
		if password == secrets.Placeholder {
			return "", errPlaceholder
		}
		sealed, err := n.seal(option.Value, list.altering)
		put(&list.Sealed, name, sealed)
		return parser.QuoteString(censored), err
	default:
		list.clear[name] = option.Value
	}
	return option.Text, err
}

// isRooted reports whether the list names a connection that keeps its paths within a folder.
func (n names) isRooted(list optionList) bool {
	connection := n.catalog.Object(list.Connection)
	if connection == nil {
		return false
	}
	_, clear := connection.Connector.Options[connectors.RootOption]
	_, secret := connection.Connector.Indirect.Secrets[connectors.RootOption]
	return clear || secret
}

// mayGive fails if an option would have the server read, write or call a place of an ordinary role's choosing.
func (n names) mayGive(option connectors.Option) error {
	if !option.Path && !option.Address || n.actor().IsSuperuser() {
		return nil
	}
	return pgerr.New(pgerr.InsufficientPrivilege, "must be superuser to name a path or an address in option %q",
		option.Name).
		Hintf("Use a connection that a superuser has created, and granted USAGE on.")
}

var errPlaceholder = pgerr.New(pgerr.InvalidParameterValue, "%s is not a secret, but what SHOW CREATE puts for one",
	secrets.Placeholder).Hintf("Write the real value in its place.")

func put[V any](m *map[string]V, name string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[name] = value
}

// connectionFor returns the connection that an option names, or 0 for DEFAULT.
func (n names) connectionFor(list optionList, option parser.Option) (catalog.ID, error) {
	if option.Object == nil {
		return 0, nil
	}
	connection, err := n.relationOfKind(option.Object, catalog.Connection)
	if err != nil {
		return 0, err
	}
	if kind := connection.Connector.Name; kind != list.connects {
		return 0, pgerr.New(pgerr.WrongObjectType, "%s is of type %s, not %s", connection, kind, list.connects)
	}
	return connection.ID, n.actor().Need(connection, catalog.Usage)
}

// absolute makes a path mean the same wherever the server is started next.
func absolute(path, connector string) (string, error) {
	_, password := secrets.HidePassword(path)
	switch isURL := strings.Contains(path, "://"); {
	case path == "", password == "" && (isURL && connector == registry.SchemaRegistry || isInStore(path, connector)):
		return path, nil
	case isURL && connector == file.Connector.Name:
		return "", pgerr.Unsupported("such a URL as a path").
			Hintf("Give a local path, or one that begins with s3:// or hdfs:// and holds no password.")
	case isURL:
		return "", pgerr.Unsupported("a URL as a path").Hintf("Give the path of a local file or folder.")
	}
	full, err := filepath.Abs(path)
	if strings.HasSuffix(path, "/") && !strings.HasSuffix(full, "/") {
		full += "/"
	}
	return full, err
}

// isInStore reports whether a connector takes a path to be on S3 or HDFS.
func isInStore(path, connector string) bool {
	return connector == file.Connector.Name && objects.IsURL(path)
}

func optionValues(options []parser.Option) map[string]string {
	values := make(map[string]string, len(options))
	for _, option := range options {
		values[option.Name.Text] = option.Value
	}
	return values
}

// takeOption parts the option with a name, or nil, from the others.
func takeOption(options []parser.Option, name string) (*parser.Option, []parser.Option) {
	named, others := partitionOptions(options, name)
	if named == nil {
		return nil, others
	}
	return &named[0], others
}

// atOption points an error at the option that it is about, if that was written.
func atOption(err error, options []parser.Option) error {
	if fault, ok := errors.AsType[*connectors.OptionError](err); ok {
		for _, option := range options {
			if option.Name.Text == fault.Name {
				return fault.Err.At(option.Name.Location)
			}
		}
	}
	return err
}

func atConnectorOption(err error, options []parser.Option, format *parser.Format) error {
	if err == nil || format == nil {
		return atOption(err, options)
	}
	if _, aboutOption := errors.AsType[*connectors.OptionError](err); aboutOption {
		return atOption(err, slices.Concat(options, format.Options))
	}
	return pgerr.From(err).At(format.Envelope.Location)
}
