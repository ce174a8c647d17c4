package wire

import (
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// asleep returns a role's connection, whose message will not end by itself.
func (f *fixture) asleep(user string) *frontend {
	c := f.dial()
	c.send(startup(pgproto3.ProtocolVersion30, "user", user, "database", "millrace"))
	c.until("ReadyForQuery")
	c.send(&pgproto3.Query{String: "SELECT pg_advisory_unlock(1), pg_sleep(1000)"})
	c.until("WARNING")
	return c
}

func TestSignalsNeedPrivileges(t *testing.T) {
	f := serve(t)
	admin := f.connect()
	admin.exec("CREATE USER ann; CREATE USER bob; CREATE USER warden IN ROLE pg_signal_backend")
	ann, root := f.asleep("ann"), f.asleep("millrace")
	for user, target := range map[string]*frontend{"bob": ann, "warden": root} {
		for _, sql := range []string{"SELECT pg_cancel_backend($1)", "SELECT pg_terminate_backend($1)"} {
			_, err := f.connect("user="+user).Exec(t.Context(), sql, target.key.ProcessID)
			hasCode(t, err, pgerr.InsufficientPrivilege)
		}
	}
	f.connect("user=ann").expect("true", "SELECT pg_cancel_backend($1)", ann.key.ProcessID)
	contains(t, ann.until("ReadyForQuery"), "ERROR 57014")
	f.connect("user=warden").expect("true", "SELECT pg_terminate_backend($1)", ann.key.ProcessID)
	contains(t, ann.until("closed"), "FATAL 57P01")
	admin.expect("true", "SELECT pg_terminate_backend($1, 60000)", root.key.ProcessID)
	contains(t, root.until("closed"), "FATAL 57P01")
	admin.expect("false", "SELECT pg_cancel_backend($1)", root.key.ProcessID)
}

func TestFetchCanBeCancelled(t *testing.T) {
	f := serve(t)
	c := f.logIn()
	c.send(&pgproto3.Query{String: "DECLARE c CURSOR WITH HOLD FOR SELECT pg_advisory_unlock(1), pg_sleep(1000)"},
		&pgproto3.Query{String: "FETCH c"})
	c.until("WARNING")
	f.connect().exec("SELECT pg_cancel_backend($1)", c.key.ProcessID)
	contains(t, c.until("ReadyForQuery"), "ERROR 57014")
}
