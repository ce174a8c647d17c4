package engine

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// alter runs ALTER SOURCE, TABLE, SINK or CONNECTION, and what ALTER MATERIALIZED VIEW has in common with those.
func (x *execution) alter(stmt *parser.Alter) (string, error) {
	tag := "ALTER " + strings.ToUpper(string(stmt.Kind))
	if err := x.mayWrite(tag); err != nil {
		return "", err
	}
	old, err := x.toAlter(stmt)
	if old == nil {
		return tag, err
	}
	if err := x.actor().NeedOwner(old); err != nil {
		return "", err
	}
	if old.Kind == catalog.View {
		return tag, x.alterView(old, stmt)
	}
	if old.Remote != nil {
		if old, stmt, err = x.alterPlacement(old, stmt); stmt == nil || err != nil {
			return tag, err
		}
	}
	if old.Webhook != nil {
		return tag, x.alterWebhook(old, stmt)
	}
	if stmt.Added != nil {
		return tag, x.extendSource(old, stmt)
	}
	if stmt.Resnapshot {
		return tag, x.resnapshot(old, *old)
	}
	o := *old
	if o.Connector = old.Connector.Clone(); stmt.Options == nil {
		if o.Connector.Paused = stmt.Pause; !stmt.Pause && x.resolver().IsPaused(&o) {
			x.warn(pgerr.New(pgerr.Warning, "%s stays paused, because its %s is 0", &o, endpoint.RateLimit).
				Hintf("Use %s ... SET (%s = DEFAULT).", tag, endpoint.RateLimit))
		}
		return tag, cmp.Or(x.redefine(old, &o), x.keepsReaders(&o))
	}
	if err := x.checkOwnOptions(old, stmt.Options); err != nil {
		return "", err
	}
	if slices.ContainsFunc(stmt.Options, func(option parser.Option) bool { return option.Object != nil }) {
		o.Author = x.settings.Role
	}
	with, format, err := x.divideOptions(&o, stmt.Options)
	if err == nil {
		with, format, err = x.setLists(&o, with, format)
	}
	if err == nil {
		o.SQL = parser.Amend(o.SQL, with, format)
		err = x.alterTo(old, &o)
	}
	return tag, atOption(err, stmt.Options)
}

// toAlter returns the object that has the connector, or nil if there is an error or it is to be skipped.
func (x *execution) toAlter(stmt *parser.Alter) (*catalog.Object, error) {
	o, err := x.relationOfKind(stmt.Name, catalog.Kind(stmt.Kind))
	switch {
	case o == nil:
		return nil, x.skipIfMissing(stmt.IfExists, stmt.Kind, err)
	case x.isFixture(o) && stmt.Added != nil, o.Webhook != nil && (err == nil || stmt.Kind == parser.Source):
		return o, nil
	case o.Kind == catalog.Table && o.IsDerived() && (err == nil || stmt.Kind == parser.Source):
		return x.catalog.Object(o.Inputs[0]), nil
	case err != nil:
		return nil, err
	case o.Connector == nil && o.Kind != catalog.View:
		return nil, pgerr.Unsupported("pausing a table with no connector, or changing its options,").At(stmt.Name.Location)
	}
	return o, nil
}

// divideOptions says which list each option of ALTER belongs to: the connector's, unless that has no such option and
// none that it could be a slip for.
func (x *execution) divideOptions(o *catalog.Object, options []parser.Option) (with, format []parser.Option, _ error) {
	manifest, err := endpoint.Manifest(o)
	if err != nil {
		return nil, nil, err
	}
	fixed := []string{connectorOption, typeOption, parser.AfterOption, retentionOption, historyOption}
	if o.Kind == catalog.Connection || o.Connector.Captures {
		fixed = append(fixed, parser.ConnectionOption)
	}
	var known []string
	for _, option := range manifest {
		known = append(known, option.Name)
	}
	for _, option := range options {
		switch name := option.Name.Text; {
		case slices.Contains(fixed, name):
			return nil, nil, cannotChange(o, name)
		case o.Connector.Encoding == "", name == parser.ConnectionOption, declared(manifest, name).Name != "",
			new(pgerr.Error).Suggest(name, known).Hint != "":
			with = append(with, option)
		default:
			format = append(format, option)
		}
	}
	return with, format, nil
}

func cannotChange(o *catalog.Object, name string) error {
	err := pgerr.New(pgerr.CantChangeRuntimeParam, "option %q of %s cannot be changed", name, o).
		Hintf("What it has read or written so far depends on it. Drop it and create it again.")
	return &connectors.OptionError{Name: name, Err: err}
}

// redefine gives the transaction a changed object, which the rest of the statement sees.
func (x *execution) redefine(old, o *catalog.Object) error {
	change := catalog.Change{Altered: []catalog.Alteration{{From: old, To: o}}}
	if table := x.catalog.Object(o.Feeds); table != nil && table.SQL != o.SQL {
		respelt := *table
		respelt.SQL = o.SQL
		change.Altered = append(change.Altered, catalog.Alteration{From: table, To: &respelt})
	}
	return x.apply(change)
}

// alterTo is redefine, and then checks each connector that the change bears on.
func (x *execution) alterTo(old, o *catalog.Object) error {
	before := x.resolver()
	if err := x.redefine(old, o); err != nil {
		return err
	}
	affected := []*catalog.Object{o}
	if o.Kind.HasOwnNames() {
		affected = append(affected, x.catalog.Dependents(o)...)
	}
	for _, user := range affected {
		if user.Connector == nil {
			continue
		}
		err := x.inClear(user, func(now *catalog.Object) error {
			// With the key lost there is nothing to compare with.
			was, _ := before.Resolve(before.Catalog.Object(user.ID))
			return x.checkAlteration(cmp.Or(was, now), now, o)
		})
		switch {
		case err == nil:
		case pgerr.Is(err, pgerr.ConfigFileError):
			x.warn(pgerr.From(err).Wheref("%s", user))
		case user == o:
			return err
		default:
			return pgerr.From(err).Wheref("%s", user)
		}
	}
	return nil
}

// checkAlteration compares a resolved object with what it was before another, or itself, was altered.
func (x *execution) checkAlteration(was, now, altered *catalog.Object) error {
	if err := cmp.Or(checkOptions(now), keepsFixed(was, now), x.keepsReaders(now)); err != nil {
		return err
	}
	changed := func(name string) bool { return was.Connector.Options[name] != now.Connector.Options[name] }
	if changed(endpoint.MaxBacklog) || changed(endpoint.OnBacklog) {
		if err := x.mayHoldUp(now); err != nil {
			return err
		}
	}
	err := x.reachChanged(was, now, now.ID == altered.ID)
	if err != nil && altered.Kind == catalog.Secret && x.ctx.Err() == nil {
		// A password may be changed here first, and on the other side afterwards.
		doubt := pgerr.New(pgerr.Warning, "%s does not work with the new value: %v", now, err)
		x.warn(pgerr.From(endpoint.Redact(now.Connector, doubt)))
		return nil
	}
	return err
}

// reachChanged tries the other side, and the place that schemas come from, if the way to them has changed. Unless the
// object itself was altered, a connection that it uses answers for it.
func (x *execution) reachChanged(was, now *catalog.Object, itself bool) error {
	spec, err := endpoint.Spec(now)
	if err != nil || x.isOffline() {
		return err
	}
	c := now.Connector
	moved := func(o connectors.Option) bool { return was.Connector.Options[o.Name] != c.Options[o.Name] }
	if slices.ContainsFunc(spec.ConnectionOptions, moved) && (itself || c.Indirect.Connection == 0) {
		err = x.reach(now)
	}
	if err == nil && !maps.Equal(was.Connector.FormatOptions, c.FormatOptions) &&
		(itself || c.FormatIndirect.Connection == 0) {
		err = encodings.Check(connectors.Format{Envelope: c.Envelope, Encoding: c.Encoding, Options: c.FormatOptions})
	}
	return err
}

// keepsFixed refuses a change to an option that positions or output depend on. For a sink, that is all of its format
// but the way to a registry, since it must write the same bytes again after a crash. For a table of snapshots it is
// none of its format, since it reads its files again.
func keepsFixed(was, now *catalog.Object) error {
	manifest, err := endpoint.Manifest(now)
	for _, name := range differences(was.Connector.Options, now.Connector.Options) {
		option := declared(manifest, name)
		isSameFolder := option.Path && now.Kind == catalog.Sink &&
			filepath.Clean(was.Connector.Options[name]) == filepath.Clean(now.Connector.Options[name])
		if option.Fixed && !isSameFolder {
			return cannotChange(now, name)
		}
	}
	rereads := slices.ContainsFunc(now.Columns, namesExport)
	for _, name := range differences(was.Connector.FormatOptions, now.Connector.FormatOptions) {
		if declared(formatManifest(now.Connector), name).Fixed && !rereads ||
			now.Kind == catalog.Sink && !strings.HasPrefix(name, "schema.registry") {
			return cannotChange(now, name)
		}
	}
	return err
}

// differences lists the names under which two lists differ.
func differences(a, b map[string]string) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool {
		first, inA := a[name]
		second, inB := b[name]
		return first == second && inA == inB
	})
}
