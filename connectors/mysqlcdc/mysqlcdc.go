// Package mysqlcdc captures the tables of MySQL and MariaDB: a snapshot, and then the binary log.
//
// A mark has the number of a file of the log in its high 32 bits, and an offset in the low. The log's rows do not name
// their columns, and the catalog knows only the present, so each place holds its table's columns as they were there,
// and the DDL in the log keeps them up to date. Upstream keeps nothing for an identity.
package mysqlcdc

import (
	"context"
	"net"
	"strconv"

	"github.com/millrace-db/millrace/connectors"
)

const (
	optionHost     = "hostname"
	optionPort     = "port"
	optionUser     = "username"
	optionPassword = "password"
	optionDatabase = "database.name"
	optionServerID = "server.id"
	optionSSLMode  = "ssl.mode"
	optionSSLRoot  = "ssl.root.cert"
	optionTable    = "table.name"
	optionCascades = "foreign.key.cascades"
)

// Connector declares the mysql-cdc connector.
var Connector = connectors.Spec{
	Name: "mysql-cdc",
	Doc:  "A table of a MySQL or MariaDB database, kept equal to it.",
	SourceOptions: []connectors.Option{
		{Name: optionTable, Required: true, Fixed: true, Doc: "The table."},
		{
			Name: optionCascades, Default: "refuse", OneOf: []string{"refuse", "ignore"},
			Doc: "What to do if a foreign key can change the table's rows, which the log leaves out.",
		},
	},
	ConnectionOptions: []connectors.Option{
		{Name: optionHost, Required: true, Address: true, Doc: "The server's name or address."},
		{Name: optionPort, Default: "3306", Address: true, Doc: "Its port."},
		{Name: optionUser, Required: true, Doc: "The user to connect as."},
		{Name: optionPassword, Secret: true, Doc: "Its password."},
		{Name: optionDatabase, Required: true, Fixed: true, Doc: "The database."},
		{Name: optionServerID, Doc: "The number to read the log under, which no replica may share. Random if not given."},
		{
			Name: optionSSLMode, Default: "preferred", Doc: "Whether to use TLS, and what to verify.",
			OneOf: []string{"disabled", "preferred", "required", "verify-ca", "verify-full"},
		},
		{Name: optionSSLRoot, Path: true, Doc: "A file of the authorities to trust, in place of the system's."},
	},
	CheckConnection: checkConnection,
	NewUpstream:     newUpstream,
	CaselessColumns: true,
}

// upstream is a database.
type upstream struct {
	options           map[string]string
	address, database string
	// serverID is 0 if any will do.
	serverID uint32
	// surveyor, unless it is nil, is the session that Survey last used.
	surveyor *session
}

func newUpstream(_ string, options map[string]string) (connectors.Upstream, error) {
	u := &upstream{
		options: options, database: options[optionDatabase],
		address: net.JoinHostPort(options[optionHost], options[optionPort]),
	}
	if port, err := strconv.ParseUint(options[optionPort], 10, 16); err != nil || port == 0 {
		return nil, connectors.InvalidOption(optionPort, options[optionPort], "Give a number from 1 to 65535.")
	}
	if text := options[optionServerID]; text != "" {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil || id == 0 {
			return nil, connectors.InvalidOption(optionServerID, text, "Give a number from 1 to 4294967295.")
		}
		u.serverID = uint32(id)
	}
	return u, nil
}

func checkConnection(options map[string]string) error {
	opened, err := newUpstream("", options)
	if err != nil {
		return err
	}
	u := opened.(*upstream)
	return u.with(context.Background(), func(s *session) error {
		if err := s.UseDB(u.database); err != nil {
			return err
		}
		return s.checkServer(u.database)
	})
}

// Release has nothing to remove.
func (u *upstream) Release(context.Context) error { return nil }

func (u *upstream) Close() {
	if u.surveyor != nil {
		u.surveyor.close()
	}
}
