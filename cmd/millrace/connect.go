package main

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/spf13/cobra"
)

// cancelPatience is how long the server has to answer an interrupted statement, before the connection is given up.
const cancelPatience = 10 * time.Second

// cutPassword matches a URL whose password ends its host early, so that messages would show the pieces as names.
var cutPassword = regexp.MustCompile(`^\w+://[^/?#@]*:[^/?#@]*(/[^?]*|#.*|\?[^=]*)@`)

func addURLFlag(command *cobra.Command) *string {
	url := command.Flags().String("url", "",
		"the database's `URL`, such as postgres://millrace@127.0.0.1:7432/millrace; a password may be in PGPASSWORD")
	_ = command.MarkFlagRequired("url") // it has just been declared
	return url
}

// connect opens a connection as libpq would, with any password from the URL, PGPASSWORD or the password file.
func connect(ctx context.Context, url string, notify func(*pgconn.Notice)) (*pgx.Conn, error) {
	// An empty one, such as an unset shell variable, would mean whatever server is nearest.
	config, err := pgx.ParseConfig(url)
	if err != nil || url == "" {
		return nil, errors.New("--url is not of the form postgres://USER@HOST:PORT/DATABASE") // it may hold a password
	}
	if cutPassword.MatchString(url) {
		return nil, errors.New("--url has an @ after its host; write / as %2F, # as %23 and @ as %40, or use PGPASSWORD")
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelPatience}
	}
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { notify(notice) }
	return pgx.ConnectConfig(ctx, config)
}
