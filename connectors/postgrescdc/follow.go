package postgrescdc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/internal/pgdial"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// reportEvery is how often the server is told of progress, and pingEvery how often it is asked to answer.
	reportEvery = 250 * time.Millisecond
	pingEvery   = 5 * time.Second
	// silence is how long it may then take, before it is thought to have gone.
	silence = time.Minute
)

func (u *upstream) Follow(ctx context.Context, tables []connectors.Captured, to connectors.Follower) error {
	var s slot
	own := &upstream{config: u.config, slot: u.slot}
	err := own.use(ctx, func(conn *pgx.Conn) (err error) {
		s, err = own.readSlot(ctx, conn)
		return err
	})
	if own.Close(); err != nil {
		return err
	}
	from, stops := s.end, u.losses(s, tables)
	for i, t := range tables {
		if stops[i] == "" {
			from = min(from, t.Mark)
		}
	}
	if !s.usable {
		return to.Commit(connectors.Transaction{Stops: stops})
	}
	var conn *pgconn.PgConn
	if err := whileInUse(ctx, func() (err error) {
		conn, err = u.startReplication(ctx, from)
		return err
	}); err != nil {
		return pgdial.Explain(err)
	}
	defer hangUp(conn)
	if err := to.Commit(connectors.Transaction{End: from, Stops: stops}); err != nil {
		return err
	}
	r := &replication{conn: conn, to: to, decoder: newDecoder(tables), heard: time.Now()}
	return pgdial.Explain(r.run(ctx))
}

func (u *upstream) startReplication(ctx context.Context, from connectors.Mark) (*pgconn.PgConn, error) {
	conn, err := u.replicate(ctx)
	if err != nil {
		return nil, err
	}
	publication, err := conn.EscapeString(pgx.Identifier{u.publication}.Sanitize())
	if err == nil {
		err = pglogrepl.StartReplication(ctx, conn, u.slot, pglogrepl.LSN(from), pglogrepl.StartReplicationOptions{
			PluginArgs: []string{"proto_version '1'", fmt.Sprintf("publication_names '%s'", publication)},
		})
	}
	if err != nil {
		hangUp(conn)
	}
	return conn, err
}

// replication is a session that is being sent the log.
type replication struct {
	conn    *pgconn.PgConn
	to      connectors.Follower
	decoder *decoder
	// read is how far it has been, and confirmed what the server was last told that it may forget.
	read, confirmed         connectors.Mark
	reported, pinged, heard time.Time
}

func (r *replication) run(ctx context.Context) error {
	for ctx.Err() == nil {
		if time.Since(r.reported) >= reportEvery {
			if err := r.report(ctx, false); err != nil {
				return err
			}
		}
		// A deadline on the socket costs less than a context for each message.
		message, err := r.conn.ReceiveMessage(context.Background())
		switch m := message.(type) {
		case *pgproto3.CopyData:
			r.heard, err = time.Now(), r.take(ctx, m.Data)
		case *pgproto3.ErrorResponse:
			err = pgconn.ErrorResponseToPgError(m)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			err = pgerr.New(pgerr.ConnectionFailure, "PostgreSQL has ended replication")
		}
		if err != nil && (!isTimeout(err) || time.Since(r.heard) > silence) {
			return err
		}
	}
	return nil
}

func isTimeout(err error) bool { return pgconn.Timeout(err) || errors.Is(err, os.ErrDeadlineExceeded) }

// report also sets how long the next message is waited for.
func (r *replication) report(ctx context.Context, asked bool) error {
	r.reported = time.Now()
	if err := r.conn.Conn().SetReadDeadline(r.reported.Add(reportEvery)); err != nil {
		return err
	}
	durable, ping := max(r.to.Durable(), r.confirmed), time.Since(r.pinged) >= pingEvery
	if durable == r.confirmed && !asked && !ping {
		return nil
	}
	if r.confirmed = durable; ping {
		r.pinged = r.reported
	}
	status := pglogrepl.StandbyStatusUpdate{WALFlushPosition: pglogrepl.LSN(durable), ReplyRequested: ping}
	if durable != 0 { // The library would put this in place of a 0.
		status.WALWritePosition = pglogrepl.LSN(max(r.read, durable))
	}
	return pglogrepl.SendStandbyStatusUpdate(ctx, r.conn, status)
}

func (r *replication) commit(t connectors.Transaction) error {
	r.read = t.End
	return r.to.Commit(t)
}

func (r *replication) take(ctx context.Context, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if err == nil && !r.decoder.inTransaction {
			err = r.commit(connectors.Transaction{End: connectors.Mark(keepalive.ServerWALEnd)})
		}
		if err != nil || !keepalive.ReplyRequested {
			return err
		}
		return r.report(ctx, true)
	}
	logged, err := pglogrepl.ParseXLogData(data[1:])
	if err != nil {
		return err
	}
	complete, err := r.decoder.decode(logged.WALData)
	if complete == nil {
		return err
	}
	return r.commit(*complete)
}
