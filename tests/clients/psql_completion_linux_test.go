package clients_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/millrace-db/millrace/tests/program"
)

// openTerminal returns the two ends of a pseudo-terminal.
func openTerminal(t *testing.T) (keyboard, device *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	program.Check(t, err)
	t.Cleanup(func() { keyboard.Close() })
	program.Check(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	program.Check(t, err)
	program.Check(t, unix.IoctlSetWinsize(int(keyboard.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 50, Col: 200}))
	device, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	program.Check(t, err)
	return keyboard, device
}

func TestPsqlCompletesNames(t *testing.T) {
	psql := millraceTool(t).load("shop.sql", "shop_views.sql").
		command("psql", "--no-psqlrc", "--set=HISTFILE="+os.DevNull)
	keyboard, device := openTerminal(t)
	psql.Stdin, psql.Stdout, psql.Stderr = device, device, device
	psql.Env = append(psql.Env, "TERM=dumb", "INPUTRC="+os.DevNull)
	psql.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	program.Check(t, psql.Start())
	program.Check(t, device.Close())
	t.Cleanup(func() { _ = psql.Wait() }) // the end of the test's context has killed it

	await := func(text string) {
		t.Helper()
		for screen, buffer := "", make([]byte, 1024); !strings.Contains(screen, text); {
			n, err := keyboard.Read(buffer)
			if screen += string(buffer[:n]); err != nil {
				t.Fatalf("psql never showed %q: %v\n%q", text, err, screen)
			}
		}
	}
	await("millrace=# ")
	for _, c := range [][2]string{
		{"SELECT * FROM cus", "tomer"},
		{"SELECT * FROM archive.n", "ote"},
		{"SELECT * FROM purchase WHERE qua", "ntity"},
		{"DROP MATERIALIZED VIEW sp", "ent"},
		{"DROP INDEX purchase_b", "y_price"},
		{"DROP FUNCTION with_", "tax"},
		{"ALTER TABLE customer DROP CONSTRAINT customer_e", "mail_key"},
		{"ALTER TYPE mo", "od"},
		{"DROP ROLE sta", "ff"},
		{"SET statement_t", "imeout"},
		{`\c mil`, "lrace"},
	} {
		const clearLine = "\x15"
		_, err := keyboard.WriteString(clearLine + c[0] + "\t")
		program.Check(t, err)
		await(c[1])
	}
}
