package parser

import pg "github.com/pganalyze/pg_query_go/v6"

// Grant is a GRANT, REVOKE or ALTER DEFAULT PRIVILEGES that names a kind of object which PostgreSQL's cannot.
type Grant struct {
	Kind ObjectKind
	// Node is the statement as it would be for tables.
	Node any
}

var grantKinds = []ObjectKind{Source, Sink, Secret, Connection, Job, Pipeline, View, PlainView}

// grant returns nil, and does not move, if the statement is PostgreSQL's.
func (c *cursor) grant() any {
	on := c.find("ON")
	for _, kind := range grantKinds {
		for _, form := range [][2]string{
			{"ON " + string(kind), "TABLE"}, {"ON ALL " + string(kind) + "s", "ALL TABLES"},
			{"ON " + string(kind) + "s", "TABLES"},
		} {
			end, ok := c.match(on, form[0])
			// Only in ALTER DEFAULT PRIVILEGES is the word not followed by more, or else it is a table's name.
			if !ok || (form[1] == "TABLES") != c.at("ALTER") || !c.at("ALTER") && c.has(end, "TO", "FROM", ",", ".") {
				continue
			}
			prefix := c.sql[c.location():c.tokens[on].End] + " " + form[1] + " "
			c.next = end
			if node := c.fragment(prefix, c.last(), ""); node != nil {
				return &Grant{kind, unwrap(node)}
			}
			return &Grant{}
		}
	}
	return nil
}

// role reads a role's name, CURRENT_USER or the like, at the end of a statement.
func (c *cursor) role() *pg.RoleSpec {
	return c.fragment("ALTER SCHEMA s OWNER TO ", c.last(), "").GetAlterOwnerStmt().GetNewowner()
}
