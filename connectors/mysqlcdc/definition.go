package mysqlcdc

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// shape is what is known of upstream at a place. Its JSON is the state of that.
type shape struct {
	// Server is an identity, and Begun is the second at which the place's file was, which tells it from a namesake.
	Server string `json:"server"`
	Begun  uint32 `json:"begun"`
	definition
}

// definition is a table's.
type definition struct {
	// Columns has them all, in the order of the log's rows.
	Columns []column `json:"columns"`
	Key     []string `json:"key,omitempty"`
	// Charset is that of a column that is defined with none.
	Charset string `json:"charset"`
}

func shapeOf(t connectors.Captured) (s shape) {
	_ = json.Unmarshal(t.State, &s) // Snapshot wrote it
	return s
}

func (s shape) state() json.RawMessage {
	state, _ := json.Marshal(s) // plain data always marshals
	return state
}

func indexOf(columns []column, name string) int {
	return slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.Name, name) })
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (u *upstream) nameIn(options map[string]string) string {
	return quote(u.database) + "." + quote(options[optionTable])
}

// Describe gives names in lower case, so that a query can spell them unquoted in any case, as it could upstream.
func (u *upstream) Describe(
	ctx context.Context, options map[string]string,
) (columns []types.Column, key []string, _ error) {
	var d definition
	err := u.with(ctx, func(s *session) (err error) {
		if err = s.checkServer(u.database); err == nil {
			d, err = u.readDefinition(s, options)
		}
		return err
	})
	for _, c := range d.Columns {
		if !c.Virtual {
			columns = append(columns, types.Column{Name: strings.ToLower(c.Name), Type: c.ourType()})
		}
	}
	for _, name := range d.Key {
		key = append(key, strings.ToLower(name))
	}
	return columns, key, err
}

// readDefinition fails unless the table that some options name can be captured.
func (u *upstream) readDefinition(s *session, options map[string]string) (d definition, err error) {
	if d.Charset, err = u.checkTable(s, options); err != nil {
		return d, err
	}
	name := u.nameIn(options)
	rows, err := s.query("SHOW FULL COLUMNS FROM " + name)
	if err != nil {
		return d, err
	}
	for _, row := range rows {
		field, spelled, collation, null, extra := row[0], row[1], row[2], row[3], row[6]
		if strings.HasSuffix(spelled, "COMPRESSED*/") || strings.HasSuffix(spelled, ") /* mariadb-5.3 */") {
			return d, pgerr.Unsupported("capturing a table with a column of type %s", spelled).
				Hintf("The log's rows cannot be read while %s is stored so.", quote(field))
		}
		d.Columns = append(d.Columns, column{
			Name: field, dataType: parseType(spelled, charsetOf(collation)), Nullable: null == "YES",
			Virtual: strings.Contains(extra, "VIRTUAL"), Counts: strings.Contains(extra, "auto_increment"),
		})
	}
	rows, err = s.query("SHOW KEYS FROM " + name + " WHERE Key_name = 'PRIMARY'")
	for _, row := range rows {
		d.Key = append(d.Key, row[4])
	}
	return d, err
}

// checkTable fails if a table can change in ways that the log does not tell. It returns its character set.
func (u *upstream) checkTable(s *session, options map[string]string) (charset string, _ error) {
	name := u.nameIn(options)
	rows, err := s.query(fmt.Sprintf(`SELECT table_type, engine, table_collation FROM information_schema.tables
		WHERE table_schema = '%s' AND table_name = '%s'`, mysql.Escape(u.database), mysql.Escape(options[optionTable])))
	if len(rows) == 0 {
		missing := pgerr.New(pgerr.UndefinedTable, "table %s does not exist upstream, or the user may not read it", name)
		return "", cmp.Or[error](err, &connectors.OptionError{Name: optionTable, Err: missing})
	}
	switch kind, engine := rows[0][0], rows[0][1]; {
	case kind == "SYSTEM VERSIONED":
		return "", pgerr.Unsupported("capturing a system-versioned table")
	case kind != "BASE TABLE":
		return "", pgerr.New(pgerr.WrongObjectType, "%s is not a table", name)
	case engine != "InnoDB":
		return "", pgerr.Unsupported("capturing a table of the engine %s", engine).
			Hintf("Only InnoDB gives a consistent snapshot. Upstream, run ALTER TABLE %s ENGINE = InnoDB.", name)
	}
	// The catalog's own list of foreign keys is hidden from a user who can only read.
	created, err := s.query("SHOW CREATE TABLE " + name)
	if err == nil && options[optionCascades] != "ignore" && scan(created[0][1], 0).cascades() {
		err = pgerr.New(pgerr.InvalidTableDefinition, "a foreign key can change the rows of %s without logging them", name).
			Hintf("If its CASCADE or SET NULL never acts, or the server logs it, give %s = 'ignore'.", optionCascades)
	}
	return charsetOf(rows[0][2]), err
}

// places returns the position of each of a captured table's columns, or why it does not fit.
func (d definition) places(t connectors.Captured) (places []int, misfit string) {
	for _, name := range t.Columns {
		i := indexOf(d.Columns, name)
		if i < 0 || d.Columns[i].Virtual {
			return nil, fmt.Sprintf("the upstream table has no column %q", name)
		}
		places = append(places, i)
	}
	if len(d.Key) != len(t.Key) || slices.ContainsFunc(t.Key, func(i int) bool { return !hasName(d.Key, t.Columns[i]) }) {
		return nil, otherKey
	}
	return places, ""
}

const otherKey = "the upstream table has another primary key than this one"
