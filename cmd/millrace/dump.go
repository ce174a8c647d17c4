package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/millrace-db/millrace/catalog"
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
	asSpec := flags.Bool("spec", false, "print one schema, public by default, as a pipeline spec")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *asSpec {
			if len(*schemas) > 1 || *roles {
				return errors.New("--spec takes at most one --schema, and no --roles")
			}
			schema := append(*schemas, catalog.PublicSchema)[0]
			return dump(command.Context(), std, *url, layOutSpec, "SELECT mr_catalog.export_pipeline($1)::text", schema)
		}
		request, separator := "SHOW CREATE ALL", " FROM "
		for _, schema := range *schemas {
			request, separator = request+separator+pgx.Identifier{schema}.Sanitize(), ", "
		}
		request += fmt.Sprintf(" WITH (owners = %t, privileges = %t, roles = %t)", !*noOwner, !*noPrivileges, *roles)
		return dump(command.Context(), std, *url, layOutScript, request)
	}
	return command
}

func layOutScript(statements []string) (string, error) {
	return strings.Join(statements, ";\n") + ";\n", nil
}

func layOutSpec(rows []string) (string, error) {
	var text bytes.Buffer
	err := json.Indent(&text, []byte(rows[0]), "", "  ")
	return text.String() + "\n", err
}

// dump prints nothing unless it has the whole answer.
func dump(
	ctx context.Context, std streams, url string, layOut func([]string) (string, error), request string, args ...any,
) error {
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
	rows, _ := conn.Query(ctx, request, args...) // CollectRows returns the error
	answer, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	text, err := layOut(answer)
	if err == nil {
		_, err = io.WriteString(std.out, text)
	}
	return err
}
