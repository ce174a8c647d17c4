// Package endpoint works out what a connector is told. A stored definition leaves some of its options to a connection,
// and keeps others encrypted; Resolve gathers them all, in clear, in a copy that must never be stored or shown.
package endpoint

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Resolver looks up connections and secrets in one catalog.
type Resolver struct {
	Catalog *catalog.Catalog
	Key     *secrets.Key
}

// Resolve returns a copy of a source, sink or connection that has all its options, checked against the manifest.
func (r Resolver) Resolve(o *catalog.Object) (*catalog.Object, error) {
	manifest, err := Manifest(o)
	if err != nil {
		return nil, err
	}
	if r.Catalog != nil {
		if err := r.Catalog.MayConnect(o); err != nil {
			return nil, err
		}
	}
	resolved, c := *o, o.Connector.Clone()
	if c.Options, err = r.gather(c.Options, c.Indirect, &c.Revealed); err != nil {
		return nil, err
	}
	if c.FormatOptions, err = r.gather(c.FormatOptions, c.FormatIndirect, &c.Revealed); err != nil {
		return nil, err
	}
	// The longest first, so that a URL goes whole before its password does.
	slices.SortFunc(c.Revealed, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	if c.Options, err = connectors.Resolve(manifest, c.Options); err != nil {
		return nil, Redact(c, pointToEncoding(err, manifest, c.Encoding))
	}
	resolved.Connector = c
	return &resolved, Redact(c, confine(c.Options, manifest))
}

// confine puts paths within the root, if there is one.
func confine(options map[string]string, manifest []connectors.Option) error {
	root, confined := options[connectors.RootOption]
	for _, option := range manifest {
		path, given := options[option.Name]
		if !confined || !given || !option.Path || option.Name == connectors.RootOption {
			continue
		}
		if !filepath.IsLocal(path) || objects.IsURL(path) {
			return connectors.InvalidOption(option.Name, path, "Give a path within the connection's root, such as 'in/*.csv'.")
		}
		if objects.IsURL(root) {
			path = plainly(path)
		}
		options[option.Name] = strings.TrimSuffix(root, "/") + "/" + path
	}
	return nil
}

// plainly spells a relative path without . and .., which mean nothing to an object store.
func plainly(path string) string {
	switch clean := filepath.Clean(path); {
	case clean == ".":
		return ""
	case strings.HasSuffix(path, "/"):
		return clean + "/"
	default:
		return clean
	}
}

// pointToEncoding says where an option goes that was given to the connector, when it is the encoding's.
func pointToEncoding(err error, manifest []connectors.Option, name string) error {
	fault, aboutOption := errors.AsType[*connectors.OptionError](err)
	encoding, unknown := encodings.Find(name)
	isAtFault := func(o connectors.Option) bool { return o.Name == fault.Name }
	if !aboutOption || unknown != nil || slices.ContainsFunc(manifest, isAtFault) ||
		!slices.ContainsFunc(encoding.Options(), isAtFault) {
		return err
	}
	return &connectors.OptionError{Name: fault.Name, Err: fault.Err.Hintf(
		"It belongs to the encoding: write ENCODE %s (%s = ...) after WITH (...).", strings.ToUpper(name), fault.Name)}
}

// gather returns one list of options whole, and adds those that were encrypted to revealed.
func (r Resolver) gather(own map[string]string, more catalog.Indirect, revealed *[]string) (map[string]string, error) {
	all, sealed := map[string]string{}, map[string][]byte{}
	maps.Copy(all, own)
	maps.Copy(sealed, more.Sealed)
	for name, id := range more.Secrets {
		sealed[name] = r.Catalog.Object(id).Sealed
	}
	for name, value := range sealed {
		text, err := r.Key.Open(value)
		if err != nil {
			return nil, err
		}
		all[name], *revealed = text, append(*revealed, text)
		if _, password := secrets.HidePassword(text); password != "" {
			*revealed = append(*revealed, password)
		}
		if _, named := more.Secrets[name]; named {
			*revealed = append(*revealed, secrets.Addresses(text)...)
		}
	}
	if more.Connection == 0 {
		return all, nil
	}
	connection := r.Catalog.Object(more.Connection)
	shared, err := r.gather(connection.Connector.Options, connection.Connector.Indirect, revealed)
	for _, name := range slices.Sorted(maps.Keys(shared)) {
		if _, repeated := all[name]; repeated {
			twice := pgerr.New(pgerr.InvalidParameterValue, "option %q is also given in %s", name, connection)
			return nil, &connectors.OptionError{Name: name, Err: twice.Hintf("Give it in one place only.")}
		}
		all[name] = shared[name]
	}
	return all, err
}

// Detach returns a copy of a source or sink that needs no connection or secret. What was encrypted stays so.
func (r Resolver) Detach(o *catalog.Object) *catalog.Object {
	detached, c := *o, o.Connector.Clone()
	c.Options, c.Indirect = r.flatten(c.Options, c.Indirect)
	c.FormatOptions, c.FormatIndirect = r.flatten(c.FormatOptions, c.FormatIndirect)
	detached.Connector = c
	return &detached
}

func (r Resolver) flatten(own map[string]string, more catalog.Indirect) (map[string]string, catalog.Indirect) {
	all, flat := map[string]string{}, catalog.Indirect{Sealed: map[string][]byte{}}
	if more.Connection != 0 {
		shared := r.Catalog.Object(more.Connection).Connector
		all, flat = r.flatten(shared.Options, shared.Indirect)
	}
	maps.Copy(all, own)
	maps.Copy(flat.Sealed, more.Sealed)
	for name, id := range more.Secrets {
		flat.Sealed[name] = r.Catalog.Object(id).Sealed
	}
	return all, flat
}

// Redact takes the secrets of a resolved connector out of an error, which may be nil.
func Redact(c *catalog.Connector, err error) error {
	redacted := secrets.Values(c.Revealed).RedactError(err)
	if fault, ok := err.(*connectors.OptionError); ok { //nolint:errorlint // a wrapper's message would be lost
		return &connectors.OptionError{Name: fault.Name, Err: pgerr.From(redacted)}
	}
	return redacted
}

// Spec returns the connector of a source or sink, or the type of a connection.
func Spec(o *catalog.Object) (*connectors.Spec, error) {
	if o.Kind == catalog.Connection {
		return registry.FindConnection(o.Connector.Name)
	}
	return registry.Find(o.Connector.Name)
}

// Manifest returns what the WITH of a source, sink or connection may hold, besides the names of other objects.
func Manifest(o *catalog.Object) ([]connectors.Option, error) {
	spec, err := Spec(o)
	switch {
	case err != nil:
		return nil, err
	case o.Kind == catalog.Source:
		return slices.Concat(spec.SourceOptions, spec.ConnectionOptions, SourceOptions(spec)), nil
	case o.Kind == catalog.Sink:
		return slices.Concat(spec.SinkOptions, spec.ConnectionOptions, SinkOptions), nil
	}
	return spec.ConnectionOptions, nil
}

// SameOptions reports whether two resolved connectors have the same options, apart from some.
func SameOptions(a, b *catalog.Connector, but ...string) bool {
	a, b = a.Clone(), b.Clone()
	for _, name := range but {
		delete(a.Options, name)
		delete(b.Options, name)
	}
	return maps.Equal(a.Options, b.Options) && maps.Equal(a.FormatOptions, b.FormatOptions)
}

// Upstream returns the database of a resolved source that captures a table. The caller must Close it.
func Upstream(o *catalog.Object) (connectors.Upstream, error) {
	spec, err := Spec(o)
	if err != nil {
		return nil, err
	}
	return spec.NewUpstream(o.Connector.Identity, o.Connector.Options)
}
