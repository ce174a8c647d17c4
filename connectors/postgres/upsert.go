package postgres

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
)

// upserter applies the last change to each key, with statements that take an array for each column. A temporary table
// and COPY would need a further privilege, and cost each small commit a truncation.
type upserter struct {
	table
	key, all []int
	printers []codec.Printer
}

// change is a row of a batch.
type change struct {
	rows *batch.Batch
	row  int
}

// nulls has a byte for each column of a key, which is isNull where the value is.
type nulls string

const isNull = 1

func newUpserter(t table, config connectors.SinkConfig) *upserter {
	u := &upserter{table: t, key: config.Key}
	for i, c := range config.Columns {
		u.all, u.printers = append(u.all, i), append(u.printers, codec.TextPrinter(c.Type.Kind, time.UTC))
	}
	return u
}

func (u *upserter) rehearse(ctx context.Context, conn *pgx.Conn) error {
	if err := u.run(ctx, conn, "EXPLAIN "+u.deletion(nulls(make([]byte, len(u.key)))), u.key, nil); err != nil {
		return err
	}
	return u.run(ctx, conn, "EXPLAIN "+u.insertion(), u.all, nil)
}

func (u *upserter) apply(ctx context.Context, conn *pgx.Conn, batches []*batch.Batch) error {
	var stored []change
	deleted, pattern := map[nulls][]change{}, make([]byte, len(u.key))
	for _, c := range u.net(batches) {
		clear(pattern)
		for i, position := range u.key {
			if c.rows.Columns[position].IsNull(c.row) {
				pattern[i] = isNull
			}
		}
		stays := c.rows.Weights[c.row] > 0
		if stays {
			stored = append(stored, c)
		}
		// To a unique index no NULL equals another, so ON CONFLICT would not find the old row.
		if !stays || slices.Contains(pattern, isNull) {
			deleted[nulls(pattern)] = append(deleted[nulls(pattern)], c)
		}
	}
	for _, pattern := range slices.Sorted(maps.Keys(deleted)) {
		if err := u.run(ctx, conn, u.deletion(pattern), u.key, deleted[pattern]); err != nil {
			return err
		}
	}
	if stored == nil {
		return nil
	}
	return u.run(ctx, conn, u.insertion(), u.all, stored)
}

// net returns the last change to each key.
func (u *upserter) net(batches []*batch.Batch) (last []change) {
	places := map[string]int{}
	var keys batch.Packed
	for _, rows := range batches {
		keys.EncodeKeys(rows.Pick(u.key).Columns, nil, rows.Len())
		text := string(keys.Data) // which the map's keys share
		for row := range rows.Len() {
			key := text[keys.Offsets[row]:keys.Offsets[row+1]]
			if place, seen := places[key]; seen {
				last[place] = change{rows, row}
			} else {
				places[key], last = len(last), append(last, change{rows, row})
			}
		}
	}
	return last
}

// deletion has IS NULL where IS NOT DISTINCT FROM would do for all keys at once, because that can use no index.
func (u *upserter) deletion(pattern nulls) string {
	conditions := make([]string, len(u.key))
	for i, position := range u.key {
		c := u.columns[position]
		// A number or a time is rounded as it was when stored, but text must not be cut to match another key.
		as := c.declared
		if c.category != "N" && c.category != "D" {
			as = c.base
		}
		if conditions[i] = fmt.Sprintf("t.%s = s.c%d::%s", c.name, i, as); pattern[i] == isNull {
			conditions[i] = "t." + c.name + " IS NULL"
		}
	}
	return fmt.Sprintf("DELETE FROM %s t USING %s WHERE %s", u.name, unnest(len(u.key)), strings.Join(conditions, " AND "))
}

func (u *upserter) insertion() string {
	var values, key, updates []string
	for i, c := range u.columns {
		if values = append(values, fmt.Sprintf("s.c%d::%s", i, c.base)); slices.Contains(u.key, i) {
			key = append(key, c.name)
		} else {
			updates = append(updates, c.name+" = excluded."+c.name)
		}
	}
	action := "NOTHING"
	if updates != nil {
		action = "UPDATE SET " + strings.Join(updates, ", ")
	}
	return fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s ON CONFLICT (%s) DO %s",
		u.name, u.columnList(), strings.Join(values, ", "), unnest(len(values)), strings.Join(key, ", "), action)
}

// unnest spells the relation s, whose columns c0, c1 and so on are the parameters.
func unnest(width int) string {
	arrays, columns := make([]string, width), make([]string, width)
	for i := range width {
		arrays[i], columns[i] = fmt.Sprint("$", i+1), fmt.Sprint("c", i)
	}
	return fmt.Sprintf("unnest(%s) s (%s)", strings.Join(arrays, ", "), strings.Join(columns, ", "))
}

// run does not prepare the statement, so that it is planned for the number of changes that there are.
func (u *upserter) run(ctx context.Context, conn *pgx.Conn, sql string, columns []int, changes []change) error {
	arrays := make([][]byte, len(columns))
	for i, position := range columns {
		arrays[i] = u.textArray(position, changes)
	}
	oids := slices.Repeat([]uint32{pgtype.TextArrayOID}, len(columns))
	_, err := conn.PgConn().ExecParams(ctx, sql, arrays, oids, []int16{pgtype.BinaryFormatCode}, nil).Close()
	return err
}

// textArray spells a column as a text[] in the binary format, in which nothing needs escaping.
func (u *upserter) textArray(position int, changes []change) (array []byte) {
	const dimensions, mayHaveNulls, lowerBound, nullLength = 1, 1, 1, math.MaxUint32
	for _, word := range []uint32{dimensions, mayHaveNulls, pgtype.TextOID, uint32(len(changes)), lowerBound} {
		array = binary.BigEndian.AppendUint32(array, word)
	}
	for _, c := range changes {
		array = binary.BigEndian.AppendUint32(array, nullLength)
		if values, start := c.rows.Columns[position], len(array); !values.IsNull(c.row) {
			array = u.printers[position](array, values, c.row)
			binary.BigEndian.PutUint32(array[start-4:], uint32(len(array)-start))
		}
	}
	return array
}
