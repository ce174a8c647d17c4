package tests

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/tests/program"
)

func TestBackupIsOneEpoch(t *testing.T) {
	random := dice(t)
	s := program.Serve(t, t.TempDir(), "--workers", "2")
	c := s.Connect()
	c.Must("CREATE TABLE account (id int PRIMARY KEY, branch int NOT NULL, balance bigint NOT NULL)",
		fmt.Sprintf("INSERT INTO account SELECT i, i %% 10, %d FROM generate_series(0, %d) i",
			openingBalance, bankAccounts-1),
		"CREATE MATERIALIZED VIEW branches AS SELECT branch, sum(balance) AS money FROM account GROUP BY branch",
		"CREATE MATERIALIZED VIEW east AS SELECT 1 AS bank, sum(money) AS money FROM branches WHERE branch < 5",
		"CREATE MATERIALIZED VIEW west AS SELECT 1 AS bank, sum(balance) AS money FROM account WHERE branch >= 5",
		"CREATE TABLE ticket (id serial PRIMARY KEY)",
		"CREATE TEMPORARY TABLE scratch (id serial PRIMARY KEY, v int UNIQUE)", "INSERT INTO scratch (v) VALUES (1)")

	var b bank
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	clients, ctx := errgroup.WithContext(ctx)
	repeat := func(act func(*program.Client) error) {
		c := s.Connect()
		clients.Go(func() (err error) {
			for err == nil && ctx.Err() == nil {
				err = act(c)
			}
			return err
		})
	}
	r := random()
	repeat(func(c *program.Client) error { return b.transfer(c, r) })
	repeat(func(c *program.Client) error { return c.Exec("INSERT INTO ticket DEFAULT VALUES") })
	repeat(func(c *program.Client) error {
		return c.Exec("BEGIN; CREATE MATERIALIZED VIEW unborn AS TABLE account; COMMIT", "DROP MATERIALIZED VIEW unborn")
	})
	var backups []string
	for range 2 {
		for seen := b.transfers.Load(); b.transfers.Load() < seen+5 && ctx.Err() == nil; {
			time.Sleep(time.Millisecond)
		}
		backups = append(backups, s.Backup(t))
	}
	stop()
	program.Check(t, clients.Wait())

	for _, backup := range backups {
		data, _ := program.Restore(t, backup)
		c := program.Serve(t, data, "--workers", "3").Connect()
		c.Expect("SELECT count(*) FROM pg_class WHERE relname LIKE 'scratch%'", "0")
		for range 2 {
			program.Check(t, b.audit(c))
			program.Check(t, c.VerifySame("branches",
				"(SELECT branch, sum(balance) AS money FROM account GROUP BY 1) AS recomputed", "branch, money"))
			c.Must("UPDATE account SET balance = balance + 2 * id - 9 WHERE id < 10", "INSERT INTO ticket DEFAULT VALUES")
		}
		c.Must("CREATE MATERIALIZED VIEW IF NOT EXISTS unborn AS TABLE account")
		program.Check(t, c.VerifySame("unborn", "account", "id, balance"))
	}
}

func TestRestoredFileSourcesResume(t *testing.T) {
	input := filepath.Join(t.TempDir(), "in.jsonl")
	add := func(id int) { program.Check(t, program.AppendFile(input, fmt.Appendf(nil, "{\"id\":%d}\n", id))) }
	with := fmt.Sprintf(" WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON", input)
	add(1)
	s := program.Serve(t, t.TempDir())
	c := s.Connect()
	c.Must("CREATE SOURCE s (id int)"+with, `CREATE TABLE "Fed" (id int PRIMARY KEY)`+with,
		"CREATE SOURCE idle (id int)"+with, "ALTER SOURCE idle PAUSE", "CREATE MATERIALIZED VIEW v AS TABLE s", "FLUSH")
	backup := s.Backup(t)
	add(2)
	c.Must("FLUSH")

	data, resume := program.Restore(t, backup)
	if want := "\nALTER SOURCE public.s RESUME;\nALTER TABLE public.\"Fed\" RESUME;\n"; !strings.HasSuffix(resume, want) {
		t.Fatalf("restore printed %q", resume)
	}
	program.Serve(t, data).Kill()
	c = program.Serve(t, data).Connect()
	const both = `TABLE v UNION ALL TABLE "Fed"`
	c.Must("FLUSH")
	c.Expect(both, "1", "1")
	add(3)
	c.Must(resume, "FLUSH")
	c.Expect(both, "1", "2", "3", "1", "2", "3")
}

func TestKilledRestoreIsNoStore(t *testing.T) {
	s := program.Serve(t, t.TempDir())
	s.Connect().Must("CREATE TABLE t AS SELECT md5(i::text) FROM generate_series(1, 50000) i")
	backup, data := s.Backup(t), t.TempDir()
	whole, err := os.ReadFile(backup)
	program.Check(t, err)

	restore := program.Command(t, "restore", "--data", data, "-")
	in, err := restore.StdinPipe()
	program.Check(t, err)
	program.Check(t, restore.Start())
	// A pipe holds far less than this, so the restore is under way.
	_, err = in.Write(whole[:len(whole)-1])
	program.Check(t, err)
	expectRefusal(t, "is in use", "restore", "--data", data, backup)
	program.Check(t, restore.Process.Kill())
	_ = restore.Wait() // it was killed
	expectRefusal(t, "holds a restore that did not finish", "run", "--data", data, os.DevNull)

	program.Check(t, program.Command(t, "restore", "--data", data, backup).Run())
	program.Serve(t, data).Connect().Expect("SELECT count(*) FROM t", "50000")
	expectRefusal(t, "is in use", "restore", "--data", data, backup)
}

func TestFailedBackupKeepsTheOlderOne(t *testing.T) {
	data := t.TempDir()
	s := program.Serve(t, data)
	s.Connect().Must("CREATE ROLE clerk LOGIN",
		"CREATE TABLE t AS SELECT md5(i::text) FROM generate_series(1, 50000) i")
	backup := s.Backup(t)
	older, err := os.ReadFile(backup)
	program.Check(t, err)
	clerk := strings.Replace(s.URL(), "millrace@", "clerk@", 1)
	expectRefusal(t, "must be superuser to take a backup", "backup", "--url", clerk, backup)
	expectRefusal(t, "not a regular file", "backup", "--url", s.URL(), filepath.Dir(backup))
	s.Terminate()

	logs, err := filepath.Glob(filepath.Join(data, "badger", "*.vlog"))
	program.Check(t, err)
	program.Serve(t, data).Terminate() // so that the damage is not in the newest log, which opening would cut short
	log, err := os.ReadFile(logs[0])
	program.Check(t, err)
	log[len(log)/2] ^= 1
	program.Check(t, os.WriteFile(logs[0], log, 0o600))
	expectRefusal(t, "table t is damaged: block", "backup", "--url", program.Serve(t, data).URL(), backup)

	left, err := os.ReadDir(filepath.Dir(backup))
	program.Check(t, err)
	info, err := os.Stat(backup)
	program.Check(t, err)
	if now, _ := os.ReadFile(backup); len(left) != 1 || !bytes.Equal(now, older) || info.Mode().Perm() != 0o600 {
		t.Errorf("the folder has %v, and the backup has %d bytes and the mode %v", left, len(now), info.Mode())
	}
}

func TestBackupThroughAPipe(t *testing.T) {
	s := program.Serve(t, filepath.Join(t.TempDir(), "data"))
	s.Connect().Must("CREATE SECRET password AS 'hunter2'", `CREATE DATABASE "a=b c"`)
	program.Connect(t, s.URL()+"&dbname=a%3Db%20c").Must("CREATE TABLE t (id int)",
		"CREATE SINK s FROM t WITH (connector = 'blackhole')")
	backup, restore := program.Command(t, "backup", "-"), program.Command(t, "restore", "-")
	backup.Env, restore.Env = []string{"MILLRACE_URL=" + s.URL()}, []string{"MILLRACE_DATA=" + t.TempDir()}
	taken, err := backup.Output()
	program.Check(t, err)
	restore.Stdin = bytes.NewReader(taken)
	output, err := restore.CombinedOutput()
	program.Check(t, err)
	for _, want := range []string{
		"their key is not in the backup", "\\connect -reuse-previous=on postgresql:///a%3Db%20c\nALTER SINK public.s RESUME;",
	} {
		if !strings.Contains(string(output), want) {
			t.Errorf("restore did not print %q, but:\n%s", want, output)
		}
	}
	if bytes.Contains(taken, []byte("hunter2")) {
		t.Error("the backup has a secret in clear")
	}
}

// A client that has stopped reading holds up no writer, and its statement ends when it goes.
func TestStalledBackup(t *testing.T) {
	s := program.Serve(t, t.TempDir())
	c := s.Connect()
	c.Must("CREATE TABLE t AS SELECT md5(i::text) || md5((-i)::text) AS v FROM generate_series(1, 300000) i")
	backup := program.Command(t, "backup", "--url", s.URL(), "-")
	out, err := backup.StdoutPipe()
	program.Check(t, err)
	program.Check(t, backup.Start())
	_, err = io.CopyN(io.Discard, out, 1)
	program.Check(t, err)
	c.Must("INSERT INTO t VALUES ('new')", "DROP TABLE t")
	program.Check(t, out.Close())
	if err := backup.Wait(); backup.ProcessState.ExitCode() != 1 {
		t.Errorf("with its output closed, backup ended with: %v", err)
	}
	c.Await("SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'BACKUP%'", "0")
}

// TestKeptBackupsRestore is TestKeptStoresOpen for a backup of each format.
func TestKeptBackupsRestore(t *testing.T) {
	folders, err := filepath.Glob("testdata/stores/*")
	program.Check(t, err)
	for _, folder := range folders {
		fresh := program.Serve(t, filepath.Join(t.TempDir(), "data"))
		c, path := fresh.Connect(), filepath.Join(folder, "backup")
		runFile(c, folder, "before.sql")
		if _, err := os.Stat(path); err != nil && filepath.Base(folder) == *keepStore {
			program.Check(t, program.Command(t, "backup", "--url", program.Serve(t, unpackStore(t, folder)).URL(), path).Run())
		}
		data, resume := program.Restore(t, path)
		kept := program.Serve(t, data, "--secret-key-file", unpackStore(t, folder)+".key").Connect()
		kept.Must(resume)
		expectSameRelations(kept, c)
		runFile(kept, folder, "after.sql")
		runFile(c, folder, "after.sql")
		expectSameRelations(kept, c)
	}
}

func expectRefusal(t *testing.T, want string, args ...string) {
	t.Helper()
	command := program.Command(t, args...)
	output, _ := command.CombinedOutput() // the exit code tells
	if command.ProcessState.ExitCode() != 1 || !bytes.Contains(output, []byte(want)) {
		t.Errorf("%v: %v, want a failure with %q\n%s", args, command.ProcessState, want, output)
	}
}
