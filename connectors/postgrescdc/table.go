package postgrescdc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// shape is what a captured table relies on upstream. Its JSON is the state of a place.
type shape struct {
	OID uint32 `json:"oid"`
	// Membership is the OID of its entry in the publication, or 0 if that has it with its schema or database.
	Membership uint32 `json:"membership,omitempty"`
	// Columns has one for each that is captured.
	Columns []column `json:"columns"`
}

type column struct {
	Name   string `json:"name"`
	Number int16  `json:"number"`
	Type   uint32 `json:"type"`
	Typmod int32  `json:"typmod"`
}

func shapeOf(t connectors.Captured) (s shape) {
	_ = json.Unmarshal(t.State, &s) // Snapshot wrote it
	return s
}

// table is one as the catalog has it now.
type table struct {
	shape
	name        string
	partitioned bool
	// whole says that the log has all the values of a row that is changed, and key names those that identify it.
	whole bool
	key   []string
	types []types.Type
}

func nameIn(options map[string]string) string {
	return pgx.Identifier{options[optionSchema], options[optionTable]}.Sanitize()
}

func checkServer(ctx context.Context, conn *pgx.Conn) error {
	var version int
	var logical bool
	err := conn.QueryRow(ctx,
		"SELECT current_setting('server_version_num')::int, current_setting('wal_level') = 'logical'").
		Scan(&version, &logical)
	switch {
	case err != nil:
		return err
	case version < 13_00_00:
		return pgerr.Unsupported("change capture from PostgreSQL before version 13")
	case !logical:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "PostgreSQL does not log enough for change capture").
			Hintf("Set wal_level = logical there, and restart it.")
	}
	return nil
}

func (u *upstream) Describe(
	ctx context.Context, options map[string]string,
) (columns []types.Column, _ []string, _ error) {
	var t table
	err := u.use(ctx, func(conn *pgx.Conn) (err error) {
		if err = checkServer(ctx, conn); err == nil {
			t, err = findTable(ctx, conn, options)
		}
		return err
	})
	for i, c := range t.Columns {
		columns = append(columns, types.Column{Name: c.Name, Type: t.types[i]})
	}
	return columns, t.key, err
}

// findTable fails unless the table that some options name can be captured.
func findTable(ctx context.Context, conn *pgx.Conn, options map[string]string) (t table, _ error) {
	name := nameIn(options)
	oid, err := resolve(ctx, conn, name)
	if err != nil {
		return t, err
	}
	t, err = readTable(ctx, conn, oid)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		_, err = resolve(ctx, conn, name) // It may just have been dropped.
		return t, cmp.Or[error](err, pgerr.New(pgerr.WrongObjectType, "%s is not a table that PostgreSQL logs", name))
	case err == nil && t.partitioned && options[optionPartitions] != "ignore":
		return t, pgerr.Unsupported("capturing the partitioned table %s exactly", name).
			Detailf("The log does not have the rows of a partition that is attached, detached, dropped or truncated.").
			Hintf("Say %s = 'ignore', and use RESNAPSHOT after each of those. Or capture its partitions.", optionPartitions)
	case err == nil && t.key == nil && !t.whole:
		// To publish it as it is would also make upstream refuse its updates and deletes.
		return t, pgerr.New(pgerr.InvalidTableDefinition, "the log cannot tell the rows of %s apart", name).
			Hintf("Upstream, give it a primary key, or run ALTER TABLE %s REPLICA IDENTITY FULL.", name)
	}
	return t, err
}

func resolve(ctx context.Context, conn *pgx.Conn, name string) (uint32, error) {
	var oid *uint32
	if err := conn.QueryRow(ctx, "SELECT to_regclass($1)::oid", name).Scan(&oid); err != nil || oid == nil {
		missing := pgerr.New(pgerr.UndefinedTable, "table %s does not exist upstream", name)
		return 0, cmp.Or[error](err, &connectors.OptionError{Name: optionTable, Err: missing})
	}
	return *oid, nil
}

// readTable leaves out generated columns, as the log does. It is one statement, so that no DDL falls between its parts.
func readTable(ctx context.Context, conn *pgx.Conn, oid uint32) (t table, _ error) {
	var columns []struct {
		column
		Base    uint32
		Spelled string
	}
	t.OID = oid
	err := conn.QueryRow(ctx, `
		SELECT format('%s.%I', relnamespace::regnamespace, relname), relkind = 'p', relreplident = 'f', (
			SELECT array_agg(attname::text ORDER BY place)
			FROM pg_index, unnest(indkey) WITH ORDINALITY k (number, place), pg_attribute
			WHERE indrelid = c.oid AND attrelid = c.oid AND attnum = number AND place <= indnkeyatts AND indimmediate
				AND CASE relreplident WHEN 'i' THEN indisreplident WHEN 'n' THEN false ELSE indisprimary END), (
			SELECT json_agg(json_build_object('name', attname, 'number', attnum, 'type', atttypid::int8, 'typmod', atttypmod,
				'base', base::int8, 'spelled', format_type(base, greatest(atttypmod, typtypmod))) ORDER BY attnum)
			FROM pg_attribute JOIN pg_type t ON t.oid = atttypid, coalesce(nullif(typbasetype, 0), atttypid) base
			WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '')
		FROM pg_class c WHERE oid = $1 AND relkind IN ('r', 'p') AND relpersistence = 'p'`, oid).
		Scan(&t.name, &t.partitioned, &t.whole, &t.key, &columns)
	for _, c := range columns {
		t.Columns, t.types = append(t.Columns, c.column), append(t.types, typeOf(c.Base, c.Spelled))
	}
	return t, err
}

var modifiers = regexp.MustCompile(`\((\d+)(?:,(-?\d+))?\)`)

// typeOf returns text for a type that there is none of here, such as an enum.
func typeOf(oid uint32, spelled string) types.Type {
	const firstUserOID = 16384
	kind, known := types.KindWithOID(oid)
	element, isArray := kind.Element()
	if !known || oid >= firstUserOID || element.IsReg() {
		return types.Text.Type()
	}
	var numbers []int32
	for _, digits := range append(modifiers.FindStringSubmatch(spelled), "")[1:] {
		if n, err := strconv.ParseInt(digits, 10, 32); err == nil {
			numbers = append(numbers, int32(n))
		}
	}
	limited, err := element.WithModifiers(numbers)
	switch {
	case numbers == nil || err != nil || element == types.IntervalKind:
		return kind.Type()
	case isArray:
		return limited.Array()
	}
	return limited
}

// narrowed returns the shape of a captured table, or why it does not fit this one.
func (t table) narrowed(to connectors.Captured) (_ shape, misfit string) {
	s := shape{OID: t.OID}
	for _, name := range to.Columns {
		i := slices.IndexFunc(t.Columns, func(c column) bool { return c.Name == name })
		if i < 0 {
			return s, lacks(name)
		}
		s.Columns = append(s.Columns, t.Columns[i])
	}
	if !isKey(to, t.key) || to.Key == nil && !t.whole {
		return s, otherKey
	}
	return s, ""
}

const otherKey = "the upstream table has another primary key or replica identity than this one"

func lacks(name string) string { return fmt.Sprintf("the upstream table has no column %q", name) }

func retyped(name string) string {
	return fmt.Sprintf("the upstream column %q has changed its type", name)
}

func isKey(t connectors.Captured, names []string) bool {
	return len(names) == len(t.Key) &&
		!slices.ContainsFunc(t.Key, func(position int) bool { return !slices.Contains(names, t.Columns[position]) })
}

// misfit says why a captured table cannot go on following this one, or nothing.
func (t table) misfit(captured connectors.Captured) string {
	now, misfit := t.narrowed(captured)
	for i, was := range shapeOf(captured).Columns {
		switch {
		case misfit != "" || now.Columns[i] == was:
		case now.Columns[i].Number != was.Number:
			misfit = fmt.Sprintf("the upstream column %q was dropped, and another took its name", was.Name)
		default:
			misfit = retyped(was.Name)
		}
	}
	return misfit
}
