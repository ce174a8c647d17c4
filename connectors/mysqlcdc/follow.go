package mysqlcdc

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// heartbeat is how often an idle server is to speak, which is also how it finds that a reader has gone.
	heartbeat = time.Second
	// firstEvent is the offset of that in a file.
	firstEvent = 4
)

func (u *upstream) Follow(ctx context.Context, tables []connectors.Captured, to connectors.Follower) error {
	return u.with(ctx, func(s *session) error {
		from, lost, err := u.locate(ctx, s, tables)
		if err != nil {
			return err
		}
		if len(lost) == len(tables) {
			return to.Commit(connectors.Transaction{Stops: lost})
		}
		d := newDecoder(s, u.database, tables, lost, from)
		defer d.parser.Close()
		if err := s.dump(from, u.serverID, 0); err != nil {
			return err
		}
		// The server's first answer says whether it will send the log.
		for connected := false; d.running > 0; connected = true {
			event, err := s.nextEvent(d.parser)
			if err == nil && !connected {
				err = to.Commit(connectors.Transaction{End: from.mark(), Stops: lost})
			}
			if err != nil {
				return err
			}
			before := d.mark
			complete, ok := d.decode(event)
			if d.mark < before {
				return pgerr.New(pgerr.ConnectionFailure, "the binary log has started again")
			}
			if ok {
				if err := to.Commit(complete); err != nil {
					return err
				}
			}
		}
		return to.Commit(connectors.Transaction{Stops: d.open.Stops})
	})
}

// locate returns the earliest position of the tables that the log still has, and why it does not have the others.
func (u *upstream) locate(
	ctx context.Context, s *session, tables []connectors.Captured,
) (from position, lost map[int]string, _ error) {
	files, _, lost, err := s.look(tables)
	if err != nil {
		return from, nil, err
	}
	begun := map[string]uint32{}
	for i, t := range tables {
		at, found := files.find(t.Mark)
		if found && begun[at.file] == 0 {
			if begun[at.file], err = u.begun(ctx, at.file); err != nil {
				return from, nil, err
			}
		}
		switch {
		case lost[i] != "":
		case at.file == "":
			lost[i] = lostToPurge
		case !found || begun[at.file] != shapeOf(t).Begun:
			lost[i] = lostToReset
		case from.file == "" || t.Mark < from.mark():
			from = at
		}
	}
	return from, lost, nil
}

// begun returns the second at which a file of the log was.
func (u *upstream) begun(ctx context.Context, file string) (second uint32, _ error) {
	err := u.with(ctx, func(s *session) error {
		err := s.dump(position{file, firstEvent}, 0, replication.BINLOG_DUMP_NON_BLOCK)
		for parser := replication.NewBinlogParser(); err == nil; {
			var event *replication.BinlogEvent
			event, err = s.nextEvent(parser)
			if err == nil && event.Header.EventType == replication.FORMAT_DESCRIPTION_EVENT {
				second = event.Header.Timestamp
				break
			}
		}
		return err
	})
	return second, err
}

// dump asks for the log. The library's BinlogSyncer would too, but as it closes it sends KILL for the number of its
// connection, which after a restart of the server is somebody else's.
func (s *session) dump(from position, serverID uint32, flags uint16) error {
	err := s.run(fmt.Sprintf(`SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE',
		@master_heartbeat_period = %[1]d, @source_heartbeat_period = %[1]d, @mariadb_slave_capability = 4`, heartbeat))
	if err != nil {
		return err
	}
	if s.isMariaDB() {
		flags |= replication.BINLOG_SEND_ANNOTATE_ROWS_EVENT // so that the sizes of events add up to their offsets
	}
	const packetHeader = 4
	packet := append(make([]byte, packetHeader), mysql.COM_BINLOG_DUMP)
	packet = binary.LittleEndian.AppendUint32(packet, uint32(from.offset))
	packet = binary.LittleEndian.AppendUint16(packet, flags)
	packet = binary.LittleEndian.AppendUint32(packet, cmp.Or(serverID, math.MaxUint32-rand.Uint32N(1<<31)))
	s.ResetSequence()
	return s.WritePacket(append(packet, from.file...))
}

func (s *session) nextEvent(parser *replication.BinlogParser) (*replication.BinlogEvent, error) {
	packet, err := s.ReadPacket()
	switch {
	case err != nil:
		return nil, err
	case len(packet) > 0 && packet[0] == mysql.ERR_HEADER:
		return nil, s.HandleErrorPacket(packet)
	case len(packet) == 0 || packet[0] != mysql.OK_HEADER:
		return nil, pgerr.New(pgerr.ConnectionFailure, "MySQL has ended replication")
	}
	event, err := parser.Parse(packet[1:])
	if err != nil {
		// Its message can go on to quote the whole event.
		return nil, pgerr.New(pgerr.ProtocolViolation, "cannot read an event of the binary log: %.200s", err)
	}
	return event, nil
}
