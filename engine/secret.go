package engine

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var secretOptions = []connectors.Option{{Name: "backend", OneOf: []string{"meta"}}}

func (x *execution) createSecret(stmt *parser.CreateSecret) (string, error) {
	if _, err := connectors.Resolve(secretOptions, optionValues(stmt.Options)); err != nil {
		return "", atOption(err, stmt.Options)
	}
	if stmt.Value == secrets.Placeholder {
		return "", errPlaceholder
	}
	if stmt.Alter {
		return "ALTER SECRET", x.alterSecret(stmt)
	}
	const tag = "CREATE SECRET"
	o, err := x.newNamed(tag, head{catalog.Secret, stmt.Name, stmt.IfNotExists})
	if o == nil {
		return tag, err
	}
	o.SQL = tag + " " + parser.QuoteIdentifier(o.Name) + " AS " + parser.QuoteString(secrets.Placeholder)
	if o.Sealed, err = x.seal(stmt.Value, false); err != nil {
		return "", err
	}
	return tag, x.add(o)
}

func (x *execution) alterSecret(stmt *parser.CreateSecret) error {
	if err := x.mayWrite("ALTER SECRET"); err != nil {
		return err
	}
	old, err := x.relationOfKind(stmt.Name, catalog.Secret)
	if err != nil {
		return err
	}
	if err := cmp.Or(x.actor().NeedOwner(old), x.mayRedirect(old)); err != nil {
		return err
	}
	o := *old
	if o.Sealed, err = x.seal(stmt.Value, true); err != nil {
		return err
	}
	return x.alterTo(old, &o)
}

// mayRedirect fails if a secret stands for a path or an address, which only a superuser may give.
func (n names) mayRedirect(secret *catalog.Object) error {
	for _, o := range n.catalog.Dependents(secret) {
		if o.Connector == nil {
			continue
		}
		manifest, _ := endpoint.Manifest(o) // it was found when the object was created
		manifest = slices.Concat(manifest, formatManifest(o.Connector))
		for _, secrets := range []map[string]catalog.ID{o.Connector.Indirect.Secrets, o.Connector.FormatIndirect.Secrets} {
			for name, id := range secrets {
				if err := n.mayGive(declared(manifest, name)); id == secret.ID && err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// seal encrypts a value. The key is made only while nothing has been encrypted. One that opens nothing is taken for a
// mistake, except by ALTER, which is how the values are given again when the key has been lost.
func (n names) seal(value string, altering bool) ([]byte, error) {
	key, earlier := n.engine.key, n.catalog.Sealed()
	var err error
	opens := func(sealed []byte) bool {
		_, err = key.Open(sealed)
		return err == nil
	}
	if len(earlier) == 0 {
		err = key.Ensure()
	} else if !altering {
		_ = slices.ContainsFunc(earlier, opens)
	}
	if err != nil {
		return nil, err
	}
	return key.Seal(value)
}

func (x *execution) createConnection(stmt *parser.CreateConnection) (string, error) {
	const tag = "CREATE CONNECTION"
	o, err := x.newNamed(tag, head{catalog.Connection, stmt.Name, stmt.IfNotExists})
	if o == nil {
		return tag, err
	}
	kind, options := takeOption(stmt.Options, typeOption)
	if kind == nil {
		return "", pgerr.New(pgerr.InvalidParameterValue, "option %q is required", typeOption).At(stmt.Name.Location).
			Hintf("Add, for example, type = 'kafka'.")
	}
	spec, err := registry.FindConnection(kind.Value)
	if err != nil {
		return "", pgerr.From(err).At(kind.Name.Location)
	}
	if foreign, _ := partitionOptions(options, connectorOption, parser.ConnectionOption); foreign != nil {
		return "", pgerr.New(pgerr.InvalidParameterValue, "unknown option %q", foreign[0].Name.Text).
			At(foreign[0].Name.Location)
	}
	o.SQL = x.statement.Text
	if err := x.defineConnector(o, spec, options, nil); err != nil {
		return "", err
	}
	if err = x.inClear(o, checkOptions); err == nil {
		err = x.connect(o)
	}
	if err != nil {
		return "", atOption(err, options)
	}
	return tag, x.add(o)
}

const typeOption = "type"

// TestConnection is mr_catalog.test_connection.
func (s sessionInfo) TestConnection(text string) error {
	name, err := parser.ParseRelation(text)
	if err != nil {
		return err
	}
	o, err := s.named(name, catalog.Connection)
	if err == nil {
		err = s.actor().Need(o, catalog.Usage)
	}
	if err != nil {
		return err
	}
	return s.inClear(o, func(o *catalog.Object) error {
		if err := s.reach(o); err != nil {
			return err
		}
		spec, err := endpoint.Spec(o)
		if err != nil || spec.TestConnection == nil {
			return err
		}
		return spec.TestConnection(o.Connector.Options)
	})
}

// newNamed is newRelation for a kind that has names of its own.
func (x *execution) newNamed(command string, head head) (*catalog.Object, error) {
	if err := x.mayWrite(command); err != nil {
		return nil, err
	}
	schema, err := x.schemaToCreateIn(head.name)
	if err != nil {
		return nil, err
	}
	if x.catalog.FindNamed(head.kind, schema.ID, head.name.Relname) != nil {
		taken := pgerr.New(pgerr.DuplicateObject, "%s %q already exists", head.kind, head.name.Relname)
		return nil, x.skipIf(head.ifNotExists, taken)
	}
	return x.newObject(head.kind, schema.ID, head.name.Relname), nil
}

// named returns the object with a name, of a kind that has names of its own.
func (n names) named(name *pg.RangeVar, kind catalog.Kind) (*catalog.Object, error) {
	schemas, err := n.schemasFor(name)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		if o := n.catalog.FindNamed(kind, schema.ID, name.Relname); o != nil {
			return o, nil
		}
	}
	return nil, pgerr.New(pgerr.UndefinedObject, "%s %q does not exist", kind, name.Relname).At(name.Location).
		Suggest(name.Relname, n.namesIn(schemas, func(k catalog.Kind) bool { return k == kind }))
}
