package postgres

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// table is the destination, as its catalog has it. All names in it are quoted.
type table struct {
	name string
	// columns has one for each of the sink's.
	columns []column
}

type column struct {
	name string
	// declared is its type, and base that without domains and limits, to which a cast cuts nothing short.
	declared, base      string
	baseOID             uint32
	category            string
	generated, required bool
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func (t table) columnList() string {
	var list []string
	for _, c := range t.columns {
		list = append(list, c.name)
	}
	return strings.Join(list, ", ")
}

// findTable fails unless the table that a sink names can take its rows.
func findTable(ctx context.Context, conn *pgx.Conn, config connectors.SinkConfig) (table, error) {
	t := table{name: pgx.Identifier{config.Options[optionSchema], config.Options[optionTable]}.Sanitize()}
	var oid uint32
	var ordinary, logged bool
	err := conn.QueryRow(ctx,
		"SELECT oid, relkind IN ('r', 'p'), relpersistence = 'p' FROM pg_class WHERE oid = to_regclass($1)", t.name).
		Scan(&oid, &ordinary, &logged)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return t, pgerr.New(pgerr.UndefinedTable, "table %s does not exist in PostgreSQL", t.name).
			Hintf("Create it there first. The options schema and table are taken as they are, case and dots included.")
	case err != nil:
		return t, err
	case !ordinary:
		return t, pgerr.New(pgerr.WrongObjectType, "%s is not a table", t.name)
	case !logged:
		return t, pgerr.New(pgerr.WrongObjectType, "table %s is unlogged", t.name).
			Detailf("A crash of PostgreSQL would empty it, and the sink would not know.")
	}
	all, err := readColumns(ctx, conn, oid)
	if err == nil {
		t.columns, err = t.match(config.Columns, all)
	}
	if err == nil && config.Key != nil {
		err = t.checkKey(ctx, conn, oid, config)
	}
	return t, err
}

func readColumns(ctx context.Context, conn *pgx.Conn, oid uint32) (map[string]column, error) {
	rows, _ := conn.Query(ctx, `
		WITH RECURSIVE layer (number, type) AS (
			SELECT attnum, atttypid FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
			UNION ALL SELECT number, typbasetype FROM layer JOIN pg_type ON oid = type WHERE typtype = 'd')
		SELECT attname, format_type(atttypid, atttypmod), format_type(type, -1), type, b.typcategory::text,
			attgenerated <> '', attnotnull AND NOT atthasdef AND attidentity = '' AND own.typdefault IS NULL
		FROM layer JOIN pg_type b ON b.oid = type AND b.typtype <> 'd'
			JOIN pg_attribute ON attrelid = $1 AND attnum = number JOIN pg_type own ON own.oid = atttypid`, oid)
	var name string
	var c column
	all := map[string]column{}
	fields := []any{&name, &c.declared, &c.base, &c.baseOID, &c.category, &c.generated, &c.required}
	_, err := pgx.ForEachRow(rows, fields, func() error {
		c.name = quote(name)
		all[name] = c
		return nil
	})
	return all, err
}

// match finds each of the sink's columns by its name.
func (t table) match(own []types.Column, all map[string]column) (matched []column, _ error) {
	names := slices.Sorted(maps.Keys(all))
	for _, wanted := range own {
		c, found := all[wanted.Name]
		switch {
		case !found:
			return nil, pgerr.New(pgerr.UndefinedColumn, "table %s has no column %q", t.name, wanted.Name).
				Hintf("Columns are matched by name. Rename it in the query with AS.").Suggest(wanted.Name, names)
		case c.generated:
			return nil, pgerr.New(pgerr.GeneratedAlways, "column %s of %s is generated", c.name, t.name).
				Hintf("Leave it out of the query.")
		case !c.takes(wanted.Type.Kind):
			return nil, pgerr.New(pgerr.DatatypeMismatch, "column %s of %s is of type %s, but the sink's is of type %s",
				c.name, t.name, c.declared, wanted.Type.Kind).Hintf("Cast it in the query.")
		}
		matched = append(matched, c)
	}
	for _, name := range names {
		if c := all[name]; c.required && !slices.Contains(matched, c) {
			return nil, pgerr.New(pgerr.NotNullViolation, "the sink has no value for column %s of %s", c.name, t.name).
				Detailf("It is NOT NULL and has no default.")
		}
	}
	return matched, nil
}

// takes reports whether the column's type can be expected to read a kind's text. Text may spell any value.
func (c column) takes(kind types.Kind) bool {
	own := string(rune(kind.Category()))
	switch {
	case own == "S", c.category == "S":
		return true
	case kind == types.JSONKind, kind == types.JSONBKind:
		return c.baseOID == pgtype.JSONOID || c.baseOID == pgtype.JSONBOID
	case own == "U": // which has types that are nothing alike
		theirs, _ := types.KindWithOID(c.baseOID)
		return theirs == kind
	}
	return own == c.category
}

// checkKey looks for an index that ON CONFLICT can use.
func (t table) checkKey(ctx context.Context, conn *pgx.Conn, oid uint32, config connectors.SinkConfig) error {
	var key, quoted []string
	for _, position := range config.Key {
		key, quoted = append(key, config.Columns[position].Name), append(quoted, t.columns[position].name)
	}
	var found bool
	if err := conn.QueryRow(ctx, `
		SELECT EXISTS (
			SELECT FROM pg_index, LATERAL (
				SELECT array_agg(attname::text) AS names FROM pg_attribute
				WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])) key
			WHERE indrelid = $1 AND indisunique AND indisvalid AND indimmediate AND indpred IS NULL AND indexprs IS NULL
				AND names @> $2 AND names <@ $2)`, oid, key).Scan(&found); found || err != nil {
		return err
	}
	list := strings.Join(quoted, ", ")
	return pgerr.New(pgerr.InvalidColumnReference, "table %s has no unique key on (%s)", t.name, list).
		Hintf("Give it a primary key or a unique index on just those columns, not deferrable, or choose another primary_key.")
}
