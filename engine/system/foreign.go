package system

import (
	"maps"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/secrets"
)

// A source is a foreign table, its connector is that one's server, and all servers have one wrapper.
const (
	wrapperName     = "millrace"
	wrapperOID  OID = SchemaOID - 2
)

func serverOID(connector string) OID { return builtinOID("server " + connector) }

// connectors names those that the database's sources have. Listing no others keeps them out of a dump of plain tables.
func (s Subject) connectors() (names []string) {
	for _, o := range s.objects(catalog.Source) {
		if o.Feeds == 0 {
			names = append(names, o.Connector.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func wrapperRows(s Subject) []row {
	if len(s.connectors()) == 0 {
		return nil
	}
	return []row{{"oid": wrapperOID, "fdwname": wrapperName, "fdwowner": catalog.FirstSuperuser}}
}

func serverRows(s Subject) (rows []row) {
	for _, name := range s.connectors() {
		rows = append(rows,
			row{"oid": serverOID(name), "srvname": name, "srvowner": catalog.FirstSuperuser, "srvfdw": wrapperOID})
	}
	return rows
}

func foreignTableRow(s Subject, o *catalog.Object) row {
	r := row{"ftrelid": o.ID, "ftserver": serverOID(o.Connector.Name)}
	if s.Actor.Knows(o) {
		r["ftoptions"] = assignments(s.optionsOf(o.Connector))
	}
	return r
}

// optionsOf returns a connector's options and its format's, with nothing that is kept encrypted.
func (s Subject) optionsOf(c *catalog.Connector) map[string]string {
	options := map[string]string{"format": c.Envelope, "encode": c.Encoding}
	maps.DeleteFunc(options, func(_, value string) bool { return value == "" })
	add := func(prefix string, inClear map[string]string, indirect catalog.Indirect) {
		for name, value := range inClear {
			options[prefix+name] = value
		}
		for name := range indirect.Sealed {
			options[prefix+name] = secrets.Placeholder
		}
		for name := range indirect.Secrets {
			options[prefix+name] = secrets.Placeholder
		}
		if connection := s.Catalog.Object(indirect.Connection); connection != nil {
			options[prefix+"connection"] = s.nameOf(connection)
		}
	}
	add("", c.Options, c.Indirect)
	add("encode.", c.FormatOptions, c.FormatIndirect)
	return options
}

func standardServerRows(s Subject) (rows []row) {
	for _, name := range s.connectors() {
		rows = append(rows, row{
			"foreign_server_catalog": s.Database.Name, "foreign_server_name": name,
			"foreign_data_wrapper_catalog": s.Database.Name, "foreign_data_wrapper_name": wrapperName,
			"authorization_identifier": s.RoleName(OID(catalog.FirstSuperuser)),
		})
	}
	return rows
}

func standardForeignTableRow(s Subject, o *catalog.Object) row {
	if !s.Actor.Knows(o) {
		return nil
	}
	return s.named("foreign_table", o).
		with(row{"foreign_server_catalog": s.Database.Name, "foreign_server_name": o.Connector.Name})
}
