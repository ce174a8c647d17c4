package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"
)

func dumpCommand(std streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "dump --url URL",
		Short: "Print the SQL that recreates a database's definitions",
		Args:  cobra.NoArgs,
	}
	url, flags := addURLFlag(command), command.Flags()
	schemas := flags.StringArray("schema", nil, "dump only the schema `NAME`; may be repeated")
	noOwner := flags.Bool("no-owner", false, "leave out owners")
	noPrivileges := flags.Bool("no-privileges", false, "leave out grants and default privileges")
	roles := flags.Bool("roles", false, "also create the server's roles, without their passwords")
	command.RunE = func(command *cobra.Command, _ []string) error {
		request, separator := "SHOW CREATE ALL", " FROM "
		for _, schema := range *schemas {
			request, separator = request+separator+pgx.Identifier{schema}.Sanitize(), ", "
		}
		request += fmt.Sprintf(" WITH (owners = %t, privileges = %t, roles = %t)", !*noOwner, !*noPrivileges, *roles)
		return dump(command.Context(), std, *url, request)
	}
	return command
}

// dump prints nothing unless it has the whole script.
func dump(ctx context.Context, std streams, url, request string) error {
	conn, err := connect(ctx, url, func(notice *pgconn.Notice) {
		fmt.Fprintf(std.err, "%s: %s\n", notice.Severity, notice.Message)
	})
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	// A role's own settings could otherwise hide what was left out.
	if _, err := conn.Exec(ctx, "SET client_min_messages = warning"); err != nil {
		return err
	}
	rows, _ := conn.Query(ctx, request) // CollectRows returns the error
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	_, err = io.WriteString(std.out, strings.Join(statements, ";\n")+";\n")
	return err
}
