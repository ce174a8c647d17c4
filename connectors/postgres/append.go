package postgres

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/millrace-db/millrace/connectors/format/pgcopy"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// appender adds rows with COPY.
type appender struct {
	table
	own []types.Column
}

func (a appender) rehearse(ctx context.Context, conn *pgx.Conn) error {
	defaults := strings.Repeat(", DEFAULT", len(a.columns))[len(", "):]
	_, err := conn.Exec(ctx, fmt.Sprintf("EXPLAIN INSERT INTO %s (%s) VALUES (%s)", a.name, a.columnList(), defaults))
	return err
}

func (a appender) apply(ctx context.Context, conn *pgx.Conn, batches []*batch.Batch) error {
	options, err := pgcopy.ParseOptions(nil, false, a.own)
	if err != nil || len(batches) == 0 {
		return err
	}
	var data bytes.Buffer
	rows := pgcopy.NewWriter(&data, a.own, options, time.UTC)
	for _, b := range batches {
		if err := rows.Write(b); err != nil {
			return err
		}
	}
	_, err = conn.PgConn().CopyFrom(ctx, &data, fmt.Sprintf("COPY %s (%s) FROM STDIN", a.name, a.columnList()))
	return err
}
