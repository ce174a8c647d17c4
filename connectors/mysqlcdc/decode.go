package mysqlcdc

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/millrace-db/millrace/connectors"
)

// decoder gathers the events of the log into transactions.
type decoder struct {
	parser *replication.BinlogParser
	tables []*table
	// running counts those that have not stopped.
	running int
	// at is the end of the last event, and mark is that too.
	at   position
	mark connectors.Mark
	// checksumBytes is what ends each event of this file.
	checksumBytes int
	// unread says why the rows of some events could not be.
	unread map[*replication.RowsEvent]error

	open          connectors.Transaction
	inTransaction bool
	// isLone says that the transaction ends with its first statement, unless that is BEGIN.
	isLone bool
	// savepoints has how many changes there were at each, and first how many before the transaction.
	savepoints map[string]int
	first      int
	// isTentative says that the next statement is MariaDB's notice of an ALTER that has begun or failed.
	isTentative bool
}

func newDecoder(s *session, database string, tables []connectors.Captured, lost map[int]string, at position) *decoder {
	d := &decoder{
		parser: replication.NewBinlogParser(), running: len(tables) - len(lost), at: at,
		unread: map[*replication.RowsEvent]error{}, savepoints: map[string]int{},
	}
	for i, captured := range tables {
		t := &table{
			Captured: captured, index: i, database: database, name: captured.Options[optionTable],
			sameName: s.sameName(), inMariaDB: s.isMariaDB(), shape: shapeOf(captured),
		}
		t.Stopped = lost[i]
		t.define(t.shape.definition) // it fitted when it was stored
		d.tables = append(d.tables, t)
	}
	d.parser.SetVerifyChecksum(true)
	d.parser.SetTimestampStringLocation(time.UTC)
	d.parser.SetRenderJSONAsMySQLText(true)
	d.parser.SetTableMapOptionalMetaDecodeFunc(func([]byte) error { return nil })
	d.parser.SetRowsEventDecodeFunc(d.parseRows)
	return d
}

// parseRows passes over the rows of other tables, which may be many, or of types that the library cannot read.
func (d *decoder) parseRows(e *replication.RowsEvent, data []byte) error {
	start, err := e.DecodeHeader(data)
	if err == nil && slices.ContainsFunc(d.tables, func(t *table) bool { return t.Stopped == "" && t.isIn(e) }) {
		if err := e.DecodeData(start, data); err != nil {
			d.unread[e] = err
		}
	}
	return err
}

// following yields the tables that have yet to have the last event.
func (d *decoder) following(yield func(*table) bool) {
	for _, t := range d.tables {
		if t.Stopped == "" && t.Mark < d.mark && !yield(t) {
			return
		}
	}
}

// stop does nothing if there is no reason.
func (d *decoder) stop(t *table, reason string) {
	if reason == "" || t.Stopped != "" {
		return
	}
	if d.open.Stops == nil {
		d.open.Stops = map[int]string{}
	}
	t.Stopped, d.open.Stops[t.index] = reason, reason
	d.running--
}

func (d *decoder) stopAll(reason string) {
	for t := range d.following {
		d.stop(t, reason)
	}
}

func (d *decoder) store(t *table) {
	if d.open.States == nil {
		d.open.States = map[int]json.RawMessage{}
	}
	d.open.States[t.index] = t.shape.state()
}

// decode returns the transaction that an event completes, if any.
func (d *decoder) decode(event *replication.BinlogEvent) (complete connectors.Transaction, ok bool) {
	if !d.advance(event) {
		return complete, false
	}
	if d.take(event); d.inTransaction {
		return complete, false
	}
	clear(d.savepoints)
	// Transactions that end where the log cannot be read from go with the start of the next file.
	if d.first = len(d.open.Changes); !d.at.fits() {
		return complete, false
	}
	complete, d.open, d.first = d.open, connectors.Transaction{}, 0
	complete.End = d.mark
	return complete, true
}

// advance moves past an event, and reports whether that is the log's next, and not a remark of the server's.
func (d *decoder) advance(event *replication.BinlogEvent) bool {
	switch e := event.Event.(type) {
	case *replication.RotateEvent:
		d.at = position{string(e.NextLogName), int64(e.Position)}
		return false
	case *replication.HeartbeatEvent:
		return false
	case *replication.FormatDescriptionEvent:
		if d.checksumBytes = 0; e.ChecksumAlgorithm == replication.BINLOG_CHECKSUM_ALG_CRC32 {
			d.checksumBytes = replication.BinlogChecksumLength
		}
		if d.at.offset > firstEvent {
			return false
		}
	}
	h := event.Header
	if h.Flags&replication.LOG_EVENT_ARTIFICIAL_F != 0 || h.EventType == replication.MARIADB_START_ENCRYPTION_EVENT {
		return false
	}
	// An event's own offset wraps around, and newer MariaDB gives none within a transaction.
	if d.at.offset += int64(h.EventSize); h.LogPos != 0 && d.at.fits() {
		d.at.offset = int64(h.LogPos)
	}
	d.mark = d.at.mark()
	return true
}

func (d *decoder) take(event *replication.BinlogEvent) {
	switch e := event.Event.(type) {
	case *replication.FormatDescriptionEvent:
		d.rollBack() // A crash may have cut the last file short.
		for t := range d.following {
			t.shape.Begun = event.Header.Timestamp
			d.store(t)
		}
	case *replication.MariadbGTIDEvent:
		d.inTransaction, d.isLone, d.isTentative = true, e.IsStandalone(), isTentative(e, d.body(event))
	case *replication.GTIDEvent, *replication.GtidTaggedLogEvent:
		d.inTransaction, d.isLone = true, true
	case *replication.QueryEvent:
		d.query(e)
	case *replication.ExecuteLoadQueryEvent:
		// It is a query with some more bytes of header.
		var query replication.QueryEvent
		if body := d.body(event); query.Decode(slices.Concat(body[:13], body[26:])) == nil {
			d.query(&query)
		}
	case *replication.RowsEvent:
		d.rows(e)
	case *replication.XIDEvent:
		d.inTransaction = false
	case *replication.TransactionPayloadEvent:
		for _, inner := range e.Events {
			d.take(inner)
		}
	case *replication.GenericEvent:
		d.other(event.Header, e.Data)
	}
}

func (d *decoder) body(event *replication.BinlogEvent) []byte {
	return event.RawData[replication.EventHeaderSize : len(event.RawData)-d.checksumBytes]
}

// isTentative reads the flags that binlog_alter_two_phase sets, which the library does not.
func isTentative(e *replication.MariadbGTIDEvent, body []byte) bool {
	const begun, failed = 2, 8
	flags := 13
	if e.IsGroupCommit() {
		flags += 8
	}
	return e.IsDDL() && len(body) > flags && body[flags]&(begun|failed) != 0
}

// other takes an event that the library has no type for.
func (d *decoder) other(h *replication.EventHeader, body []byte) {
	switch h.EventType {
	case replication.XA_PREPARE_LOG_EVENT:
		if isOnePhase := body[0] != 0; !isOnePhase {
			for _, change := range d.open.Changes[d.first:] {
				d.stop(d.tables[change.Table], "an XA transaction wrote the upstream table, and those cannot be followed")
			}
		}
		d.inTransaction = false
	case replication.INCIDENT_EVENT:
		d.stopAll("the binary log says that some changes are missing from it")
		d.inTransaction = d.inTransaction && !d.isLone
	case replication.STOP_EVENT, replication.RAND_EVENT, replication.USER_VAR_EVENT, replication.APPEND_BLOCK_EVENT,
		replication.DELETE_FILE_EVENT, replication.TRANSACTION_CONTEXT_EVENT, replication.VIEW_CHANGE_EVENT:
	default:
		if h.Flags&replication.LOG_EVENT_IGNORABLE_F == 0 {
			d.stopAll(fmt.Sprintf("the binary log has an event of the unknown type %d", h.EventType))
		}
	}
}

func (d *decoder) rollBack() {
	d.open.Changes, d.inTransaction = d.open.Changes[:d.first], false
}

// query takes a statement. What was rolled back is logged if its transaction also did something that cannot be.
func (d *decoder) query(e *replication.QueryEvent) {
	s := newStatement(e)
	switch {
	case s.skip("BEGIN"), s.skip("XA", "START"):
		d.inTransaction, d.isLone = true, false
	case s.skip("COMMIT"), s.skip("XA", "COMMIT"), s.skip("XA", "ROLLBACK"):
		d.inTransaction = false
	case s.skip("XA"):
	case s.skip("SAVEPOINT"):
		d.savepoints[strings.ToLower(s.next())] = len(d.open.Changes)
	case s.skip("ROLLBACK", "TO"):
		// One that was set before the first change may not be in the log.
		d.open.Changes = d.open.Changes[:max(d.savepoints[strings.ToLower(s.next())], d.first)]
	case s.skip("ROLLBACK"):
		d.rollBack()
	default:
		for t := range d.following {
			d.apply(s, t)
		}
		d.inTransaction = d.inTransaction && !d.isLone
	}
}

func (d *decoder) apply(s statement, t *table) {
	if d.isTentative {
		return
	}
	switch effect := s.effectOn(t); {
	case effect.stop != "":
		d.stop(t, effect.stop)
	case effect.empties:
		d.open.Changes = append(d.open.Changes, connectors.Change{Table: t.index})
	case effect.defines != nil:
		d.stop(t, t.define(*effect.defines))
		d.store(t)
	}
}

func (d *decoder) rows(e *replication.RowsEvent) {
	defer delete(d.unread, e)
	for t := range d.following {
		if !t.isIn(e) {
			continue
		}
		if !t.matches(e.Table) {
			d.stop(t, "the upstream table's columns were changed by a statement that is not in the binary log")
		} else if err := d.unread[e]; err != nil {
			d.stop(t, fmt.Sprintf("the upstream table's rows in the binary log cannot be read: %.200s", err))
		}
		for i := 0; i < len(e.Rows) && t.Stopped == ""; i++ {
			change := connectors.Change{Table: t.index}
			switch e.Type() {
			case replication.EnumRowsEventTypeInsert:
				change.New = d.row(t, e, i)
			case replication.EnumRowsEventTypeDelete:
				change.Old = d.row(t, e, i)
			default:
				change.Old, change.New = d.row(t, e, i), d.row(t, e, i+1)
				i++
			}
			d.open.Changes = append(d.open.Changes, change)
		}
	}
}

func (d *decoder) row(t *table, e *replication.RowsEvent, n int) connectors.Row {
	row := make(connectors.Row, len(t.readers))
	for i := range t.readers {
		r, isWhole := &t.readers[i], false
		if row[i], isWhole = r.read(e.Rows[n][r.place]); !isWhole {
			d.stop(t, "a change was logged with only part of a JSON value: binlog_row_value_options must be empty")
		} else if slices.Contains(e.SkippedColumns[n], r.place) {
			d.stop(t, "a change was logged with only part of its row: binlog_row_image must be FULL")
		}
	}
	return row
}
