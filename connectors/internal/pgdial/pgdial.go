// Package pgdial connects to PostgreSQL for the connectors that read and write it.
package pgdial

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// The options that are spelled alike in both connectors.
const (
	port     = "port"
	password = "password"
	sslMode  = "ssl.mode"
	sslRoot  = "ssl.root.cert"
)

// Names are those of the options that are not.
type Names struct{ Host, User, Database string }

// Options returns the manifest of a connection.
func (n Names) Options() []connectors.Option {
	return []connectors.Option{
		{Name: n.Host, Required: true, Address: true, Doc: "The server's name or address."},
		{Name: port, Default: "5432", Address: true, Doc: "Its port."},
		{Name: n.User, Required: true, Doc: "The role to connect as."},
		{Name: password, Secret: true, Doc: "Its password."},
		{Name: n.Database, Required: true, Fixed: true, Doc: "The database."},
		{
			Name: sslMode, Default: "prefer", OneOf: []string{"disable", "prefer", "require", "verify-ca", "verify-full"},
			Doc: "As PostgreSQL's `sslmode`.",
		},
		{Name: sslRoot, Path: true, Doc: "A file of the authorities to trust, in place of the system's."},
	}
}

// settings make values travel in the text forms that are read and written here, whatever the server's own are.
var settings = map[string]string{
	"application_name": "millrace", "client_encoding": "UTF8", "DateStyle": "ISO, MDY", "IntervalStyle": "postgres",
	"TimeZone": "UTC", "extra_float_digits": "3", "bytea_output": "hex", "standard_conforming_strings": "on",
	"statement_timeout": "0", "idle_in_transaction_session_timeout": "0",
}

// Config checks the options, and returns how to connect. It takes no credential from the environment or a file.
func (n Names) Config(options map[string]string) (*pgx.ConnConfig, error) {
	if number, err := strconv.ParseUint(options[port], 10, 16); err != nil || number == 0 {
		return nil, connectors.InvalidOption(port, options[port], "Give a number from 1 to 65535.")
	}
	text, escape := "connect_timeout=10 passfile='' sslcert='' sslkey=''", strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for keyword, option := range map[string]string{
		"host": n.Host, "port": port, "user": n.User, "password": password, "dbname": n.Database,
		"sslmode": sslMode, "sslrootcert": sslRoot,
	} {
		text += fmt.Sprintf(" %s='%s'", keyword, escape.Replace(options[option]))
	}
	config, err := pgx.ParseConfig(text)
	if err != nil {
		// Its own message quotes the whole text.
		return nil, pgerr.New(pgerr.InvalidParameterValue, "cannot connect with these options: %v", errors.Unwrap(err))
	}
	config.RuntimeParams = maps.Clone(settings)
	return config, nil
}

// Explain gives an error, which may be nil, the code that the other server sent, or else that of a failed connection.
func Explain(err error) error {
	if _, ours := errors.AsType[*pgerr.Error](err); ours || err == nil {
		return err
	}
	if sent, ok := errors.AsType[*pgconn.PgError](err); ok {
		// These would tell our own client that its connection is over.
		if code := pgerr.Code(sent.Code); !strings.HasPrefix(sent.Code, "57P") {
			return &pgerr.Error{Code: code, Message: "PostgreSQL says: " + sent.Message, Detail: sent.Detail, Hint: sent.Hint}
		}
	}
	onOneLine := strings.Join(strings.Fields(err.Error()), " ")
	return pgerr.New(pgerr.ConnectionFailure, "cannot reach PostgreSQL: %s", onOneLine)
}
