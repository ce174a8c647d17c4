package mysqlcdc

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	dialTimeout = 10 * time.Second
	// silence is how long the server may say nothing, before it is thought to have gone.
	silence = time.Minute
)

// settings make values travel in the forms that are read here, and lift the limits that would cut a snapshot short.
const settings = `SET NAMES utf8mb4, sql_mode = '', time_zone = '+00:00', sql_select_limit = 18446744073709551615,
	sql_big_selects = 1, sql_quote_show_create = 1, autocommit = 1, net_write_timeout = 86400, lock_wait_timeout = 10`

// session is a connection, which ends with the context that it was made under.
type session struct {
	*client.Conn
	close func()
	// variables has some of the server's, as they were when it connected.
	variables map[string]string
}

// with does some work in a session of its own.
func (u *upstream) with(ctx context.Context, work func(*session) error) error {
	s, err := u.connect(ctx)
	if err == nil {
		defer s.close()
		err = work(s)
	}
	return explain(err)
}

func (u *upstream) connect(ctx context.Context) (*session, error) {
	secure, err := u.tlsConfig()
	if err != nil {
		return nil, err
	}
	s, err := u.dial(ctx, secure)
	// The library has no value for this error.
	if err != nil && u.options[optionSSLMode] == "preferred" && strings.Contains(err.Error(), "does not support TLS") {
		s, err = u.dial(ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	if err = s.run(settings); err == nil {
		s.variables, err = s.show(`GLOBAL VARIABLES WHERE Variable_name IN ('version', 'server_id', 'server_uuid',
			'log_bin', 'binlog_format', 'binlog_row_image', 'binlog_row_value_options', 'log_slave_updates',
			'lower_case_table_names')`)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (u *upstream) dial(ctx context.Context, secure *tls.Config) (*session, error) {
	socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", u.address)
	if err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(ctx, func() { socket.Close() })
	hangUp := func() {
		unwatch()
		socket.Close()
	}
	tooSlow := time.AfterFunc(dialTimeout, hangUp)
	defer tooSlow.Stop()
	conn, err := client.ConnectWithDialer(ctx, "tcp", u.address, u.options[optionUser], u.options[optionPassword], "",
		func(context.Context, string, string) (net.Conn, error) { return socket, nil },
		func(c *client.Conn) error {
			c.ReadTimeout, c.WriteTimeout = silence, silence
			c.SetTLSConfig(secure)
			c.SetAttributes(map[string]string{"program_name": "millrace"})
			return nil
		})
	if err != nil {
		hangUp()
		return nil, err
	}
	return &session{Conn: conn, close: func() {
		_ = conn.Quit() // it only spares the server a warning
		hangUp()
	}}, nil
}

// tlsConfig returns nil if there is to be no TLS.
func (u *upstream) tlsConfig() (*tls.Config, error) {
	mode := u.options[optionSSLMode]
	if mode == "disabled" {
		return nil, nil
	}
	config := &tls.Config{ServerName: u.options[optionHost], InsecureSkipVerify: mode != "verify-full"}
	if path := u.options[optionSSLRoot]; path != "" {
		config.RootCAs = x509.NewCertPool()
		if text, err := os.ReadFile(path); err != nil || !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, connectors.InvalidOption(optionSSLRoot, path, "Give a readable file of certificates in PEM form.")
		}
	}
	if mode == "verify-ca" || mode == "required" && config.RootCAs != nil {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			chain := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				chain.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(chain)
			return err
		}
	}
	return config, nil
}

func (s *session) isMariaDB() bool { return strings.Contains(s.variables["version"], "MariaDB") }

func (s *session) run(statements ...string) error {
	for _, sql := range statements {
		if _, err := s.Execute(sql); err != nil {
			return err
		}
	}
	return nil
}

// query returns NULL as an empty text.
func (s *session) query(sql string) ([][]string, error) {
	result, err := s.Execute(sql)
	if err != nil {
		return nil, err
	}
	rows := make([][]string, result.RowNumber())
	for i := range rows {
		rows[i] = make([]string, result.ColumnNumber())
		for j := range rows[i] {
			if rows[i][j], err = result.GetString(i, j); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// show returns some variables by their names in lower case.
func (s *session) show(what string) (map[string]string, error) {
	rows, err := s.query("SHOW " + what)
	values := map[string]string{}
	for _, row := range rows {
		values[strings.ToLower(row[0])] = row[1]
	}
	return values, err
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// codeOf returns the number of an error that the server sent, or 0.
func codeOf(err error) uint16 {
	if sent, ok := errors.AsType[*mysql.MyError](err); ok {
		return sent.Code
	}
	return 0
}

// explain gives a SQLSTATE to an error, which may be nil.
func explain(err error) error {
	if _, ours := errors.AsType[*pgerr.Error](err); ours || err == nil {
		return err
	}
	sent, ok := errors.AsType[*mysql.MyError](err)
	if !ok {
		return pgerr.New(pgerr.ConnectionFailure, "cannot reach MySQL: %v", err)
	}
	says := func(code pgerr.Code) *pgerr.Error { return pgerr.New(code, "MySQL says: %s", sent.Message) }
	switch sent.Code {
	case mysql.ER_ACCESS_DENIED_ERROR:
		return says(pgerr.InvalidPassword)
	case mysql.ER_DBACCESS_DENIED_ERROR, mysql.ER_TABLEACCESS_DENIED_ERROR, mysql.ER_COLUMNACCESS_DENIED_ERROR,
		mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR:
		return says(pgerr.InsufficientPrivilege).
			Hintf("The user needs SELECT, REPLICATION SLAVE and REPLICATION CLIENT, and in MySQL also LOCK TABLES.")
	case mysql.ER_BAD_DB_ERROR:
		return says(pgerr.InvalidCatalogName)
	case mysql.ER_LOCK_WAIT_TIMEOUT:
		return says(pgerr.LockNotAvailable).Hintf("Run the statement again when the table's long transactions have ended.")
	}
	return says(pgerr.ConnectionFailure)
}
