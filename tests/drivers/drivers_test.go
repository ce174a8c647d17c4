package drivers

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	_ "github.com/lib/pq"

	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

func TestMain(m *testing.M) { program.Main(m) }

// login is how a driver is to connect.
type login struct {
	port               uint16
	database, password string
}

func (l login) String() string {
	return fmt.Sprintf("host=127.0.0.1 port=%d dbname=%s user=bi password='%s' sslmode=disable", l.port, l.database, l.password)
}

type driver struct {
	name string
	// check is a command that fails if the driver is not installed.
	check []string
	probe func(context.Context, login, io.Writer) error
}

// Debian installs its Python packages for its own interpreter, and its jars in one folder.
const (
	python = "/usr/bin/python3"
	jdbc   = "/usr/share/java/postgresql.jar"
)

var drivers = []driver{
	{"JDBC", []string{"javap", "-cp", jdbc, "org.postgresql.Driver"},
		command("java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-cp", jdbc, "testdata/Probe.java")},
	{"psycopg2", []string{python, "-c", "import psycopg2"}, command(python, "testdata/psycopg2_probe.py")},
	{"psycopg3", []string{python, "-c", "import psycopg"}, command(python, "testdata/psycopg3_probe.py")},
	{"asyncpg", []string{python, "-c", "import asyncpg"}, command(python, "testdata/asyncpg_probe.py")},
	{"SQLAlchemy", []string{python, "-c", "import sqlalchemy, psycopg2"}, command(python, "testdata/sqlalchemy_probe.py")},
	{"psqlODBC", []string{python, "-c", "import pyodbc; assert 'PostgreSQL Unicode' in pyodbc.drivers()"},
		command(python, "testdata/odbc_probe.py")},
	{"node-postgres", []string{"node", "-e", "require('pg')"}, command("node", "testdata/node_probe.js")},
	{"pgx", nil, probePgx},
	{"libpq", nil, probeLibpq},
}

func command(name string, arguments ...string) func(context.Context, login, io.Writer) error {
	return func(ctx context.Context, l login, out io.Writer) error {
		c, complaint := exec.CommandContext(ctx, name, arguments...), &bytes.Buffer{}
		c.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=C.UTF-8", "PGHOST=127.0.0.1", "PGUSER=bi",
			"PGPORT="+strconv.Itoa(int(l.port)), "PGDATABASE="+l.database, "PGPASSWORD="+l.password)
		c.Stdout, c.Stderr = out, complaint
		if err := c.Run(); err != nil {
			return fmt.Errorf("%w\n%s", err, complaint)
		}
		return nil
	}
}

func insertion(width int) string {
	places := make([]string, width)
	for i := range places {
		places[i] = fmt.Sprint("$", i+1)
	}
	return "INSERT INTO copy VALUES (" + strings.Join(places, ", ") + ")"
}

func probePgx(ctx context.Context, l login, out io.Writer) error {
	db, err := pgx.Connect(ctx, l.String())
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	for _, name := range []string{"mood", "_mood"} {
		loaded, err := db.LoadType(ctx, name)
		if err != nil {
			return err
		}
		db.TypeMap().RegisterType(loaded)
	}
	rows, _ := db.Query(ctx, "SELECT * FROM kept ORDER BY id") // CollectRows reports the error
	for _, f := range rows.FieldDescriptions() {
		kind, _ := db.TypeMap().TypeForOID(f.DataTypeOID)
		fmt.Fprintln(out, f.Name, cmp.Or(kind, &pgtype.Type{}).Name, f.TypeModifier, f.TableAttributeNumber)
	}
	all, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	if err != nil {
		return err
	}
	batch := &pgx.Batch{}
	for _, row := range all {
		for _, value := range row {
			fmt.Fprintf(out, "%T\n", value)
		}
		batch.Queue(insertion(len(row)), row...)
	}
	return db.SendBatch(ctx, batch).Close()
}

func probeLibpq(ctx context.Context, l login, out io.Writer) error {
	db, err := sql.Open("postgres", l.String())
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, "SELECT * FROM kept WHERE id > $1 ORDER BY id", 0)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	for _, c := range columns {
		length, _ := c.Length()
		fmt.Fprintln(out, c.Name(), c.DatabaseTypeName(), length)
	}
	for err == nil && rows.Next() {
		row, places := make([]any, len(columns)), make([]any, len(columns))
		for i := range places {
			places[i] = &row[i]
		}
		if err = rows.Scan(places...); err == nil {
			fmt.Fprintln(out, row...)
			_, err = db.ExecContext(ctx, insertion(len(row)), row...)
		}
	}
	if err != nil {
		return err
	}
	return rows.Err()
}

// server is one of the two, with the schema.
type server struct {
	*program.Client
	login
}

func prepare(t *testing.T, address string) server {
	schema, err := os.ReadFile("testdata/schema.sql")
	program.Check(t, err)
	c := program.Connect(t, address)
	c.Must(string(schema))
	return server{c, login{c.Conn.Config().Port, c.Conn.Config().Database, "pä ss"}}
}

func (s server) probe(t *testing.T, d driver) []string {
	ctx, cancel := context.WithTimeout(t.Context(), program.Patience)
	defer cancel()
	var out strings.Builder
	program.Check(t, s.Exec("TRUNCATE copy"))
	if err := d.probe(ctx, s.login, &out); err != nil {
		t.Fatalf("against the database %s: %v", s.database, err)
	}
	return strings.Split(out.String(), "\n")
}

func TestDriversSeeWhatTheyDoInPostgreSQL(t *testing.T) {
	if _, err := postgres.Programs(); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	ours, theirs := prepare(t, program.Serve(t, t.TempDir()).URL()), prepare(t, postgres.StartDurable(t, "--fsync=off"))
	const rowsOf = "SELECT replace(r::text, ' ', '') FROM %s r"
	sample, err := theirs.Query(fmt.Sprintf(rowsOf, "sample"))
	program.Check(t, err)
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			if d.check != nil && os.Getenv("CI") != "true" {
				if err := exec.Command(d.check[0], d.check[1:]...).Run(); err != nil {
					t.Skipf("%s is not installed: %v", d.name, err)
				}
			}
			want := theirs.probe(t, d)
			program.Check(t, program.Compare("what it prints", ours.probe(t, d), want))
			program.Check(t, ours.Verify(fmt.Sprintf(rowsOf, "copy"), sample...))

			stranger := ours.login
			stranger.password = "guess"
			err := d.probe(t.Context(), stranger, io.Discard)
			if err == nil || !strings.Contains(err.Error(), "password authentication failed") {
				t.Errorf("a wrong password gives %v", err)
			}
		})
	}
}
