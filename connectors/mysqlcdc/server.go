package mysqlcdc

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// position is a place in a file of the log.
type position struct {
	file   string
	offset int64
}

func positionOf(file, offset string) position {
	n, _ := strconv.ParseInt(offset, 10, 64) // the server wrote it
	return position{file, n}
}

// fits reports whether the log can be read from there. A huge transaction takes its file beyond that, and ends it.
func (p position) fits() bool { return p.offset < math.MaxUint32 }

func (p position) mark() connectors.Mark {
	number, _ := strconv.ParseUint(p.file[strings.LastIndexByte(p.file, '.')+1:], 10, 32)
	return connectors.Mark(number<<32 | uint64(min(p.offset, math.MaxUint32)))
}

// binlog has the end of each file, from the oldest.
type binlog []position

func (s *session) binlog() (files binlog, _ error) {
	rows, err := s.query("SHOW BINARY LOGS")
	for _, row := range rows {
		files = append(files, positionOf(row[0], row[1]))
	}
	return files, err
}

// find returns the position of a mark, if the log has it.
func (b binlog) find(mark connectors.Mark) (_ position, found bool) {
	for _, end := range b {
		if last := end.mark(); last>>32 == mark>>32 {
			return position{end.file, int64(uint32(mark))}, mark <= last
		}
	}
	return position{}, false
}

func (b binlog) bytesAfter(mark connectors.Mark) (bytes int64) {
	for _, end := range b {
		if last := end.mark(); last > mark {
			bytes += min(end.offset, int64(last-mark))
		}
	}
	return bytes
}

// status is where the log ends, and its filters, which are lists of databases.
type status struct {
	end          position
	only, except string
}

func (s *session) status() (status, error) {
	sql := "SHOW MASTER STATUS"
	if order, err := s.CompareServerVersion("8.2.0"); err == nil && order >= 0 && !s.isMariaDB() {
		sql = "SHOW BINARY LOG STATUS"
	}
	rows, err := s.query(sql)
	if len(rows) == 0 {
		return status{}, cmp.Or(err, misconfigured("log_bin"))
	}
	return status{positionOf(rows[0][0], rows[0][1]), rows[0][2], rows[0][3]}, nil
}

func misconfigured(setting string) error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "MySQL does not log enough for change capture").
		Hintf("Set %s there.", setting)
}

// checkServer fails unless every change to a database is being logged in full.
func (s *session) checkServer(database string) error {
	switch v := s.variables; {
	case v["log_bin"] != "ON":
		return misconfigured("log_bin")
	case v["binlog_format"] != "ROW":
		return misconfigured("binlog_format = ROW")
	case v["binlog_row_image"] != "FULL":
		return misconfigured("binlog_row_image = FULL")
	case v["binlog_row_value_options"] != "":
		return misconfigured("binlog_row_value_options = ''")
	case v["log_slave_updates"] == "OFF":
		replica, err := s.show("GLOBAL STATUS WHERE Variable_name IN ('Slave_running', 'Slaves_running')")
		if err != nil || replica["slave_running"] == "ON" || cmp.Or(replica["slaves_running"], "0") != "0" {
			return cmp.Or(err, misconfigured("log_slave_updates"))
		}
	}
	now, err := s.status()
	lists := func(list string) bool {
		return slices.ContainsFunc(strings.Split(list, ","), func(name string) bool { return s.sameName()(name, database) })
	}
	if now.only != "" && !lists(now.only) || now.only == "" && lists(now.except) {
		return misconfigured(fmt.Sprintf("binlog_do_db and binlog_ignore_db so that %s is logged", quote(database)))
	}
	return err
}

// sameName returns how the server compares the names of databases and tables.
func (s *session) sameName() func(a, b string) bool {
	if s.variables["lower_case_table_names"] != "0" {
		return strings.EqualFold
	}
	return func(a, b string) bool { return a == b }
}

// identity tells servers apart. MariaDB has only a number, which many leave at 1.
func (s *session) identity() string {
	return cmp.Or(s.variables["server_uuid"], s.variables["server_id"])
}

// Why a position can be lost.
const (
	lostToOff     = "the position in the binary log is lost: the log is off"
	lostToAnother = "the position in the binary log is lost: this is another server"
	lostToReset   = "the position in the binary log is lost: the log was reset, or is another server's"
	lostToPurge   = "the position in the binary log is lost: its file was purged"
)

// look returns the log's files and its end, and why some tables are not in it. That leaves out those whose file is
// gone, which a follower may just have left behind.
func (s *session) look(tables []connectors.Captured) (files binlog, end connectors.Mark, lost map[int]string, _ error) {
	isOn := s.variables["log_bin"] == "ON"
	if isOn {
		now, err := s.status()
		if err == nil {
			files, err = s.binlog()
		}
		if err != nil {
			return nil, 0, nil, err
		}
		end = now.end.mark()
	}
	lost = map[int]string{}
	for i, t := range tables {
		switch {
		case !isOn:
			lost[i] = lostToOff
		case shapeOf(t).Server != s.identity():
			lost[i] = lostToAnother
		case t.Mark > end:
			lost[i] = lostToReset
		}
	}
	return files, end, lost, nil
}

// Survey need not insist, since a transaction is in the log before it is seen to have committed.
func (u *upstream) Survey(
	ctx context.Context, tables []connectors.Captured, _ bool,
) (found connectors.Survey, err error) {
	var files binlog
	if u.surveyor != nil {
		if files, found.End, found.Stops, err = u.surveyor.look(tables); err != nil {
			u.surveyor.close()
			u.surveyor = nil
		}
	}
	if u.surveyor == nil {
		if u.surveyor, err = u.connect(ctx); err == nil {
			files, found.End, found.Stops, err = u.surveyor.look(tables)
		}
	}
	found.Retained = files.bytesAfter(0)
	for _, t := range tables {
		found.Lag = max(found.Lag, files.bytesAfter(t.Mark))
	}
	return found, explain(err)
}
