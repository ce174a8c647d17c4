package wire

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// writeSize is how much output collects before it is written unasked.
const writeSize = 64 << 10

// send queues a message. It returns no error, because a failure to send ends the connection.
func (c *conn) send(message pgproto3.BackendMessage) {
	out, err := message.Encode(c.out)
	if err != nil {
		c.cannotSend(err)
		return
	}
	c.queue(out)
}

func (c *conn) cannotSend(err error) {
	c.hangUp(pgerr.New(pgerr.ProgramLimitExceeded, "cannot send a message: %v", err))
}

// queue takes c.out with a whole message appended to it.
func (c *conn) queue(out []byte) {
	if c.out = out; len(out) >= writeSize {
		c.flush()
	}
}

func (c *conn) flush() {
	out := c.out
	if c.out = out[:0]; cap(out) > 16*writeSize {
		c.out = nil // One huge row must not cost memory for the life of the connection.
	}
	if len(out) == 0 {
		return
	}
	if _, err := c.socket.Write(out); err != nil {
		c.hangUp(errGone)
		// Part of a message may have gone out, and nothing can follow that.
		_ = c.raw.Close()
	}
}

// ended returns an error once output has nowhere to go.
func (c *conn) ended() error { return context.Cause(c.ctx) }

// Flush implements engine.Flusher.
func (c *conn) Flush() { c.flush() }

// Notice implements engine.Client.
func (c *conn) Notice(severity string, notice *pgerr.Error) {
	c.send((*pgproto3.NoticeResponse)(c.response(severity, notice)))
	c.flush()
}

func (c *conn) response(severity string, e *pgerr.Error) *pgproto3.ErrorResponse {
	return &pgproto3.ErrorResponse{
		Severity:            severity,
		SeverityUnlocalized: severity,
		Code:                string(e.Code),
		Message:             legible(e.Message),
		Detail:              legible(e.Detail),
		Hint:                legible(e.Hint),
		Where:               legible(e.Where),
		Position:            characterPosition(c.sql, e.Position),
	}
}

// legible replaces what a message may quote from bad input but the protocol's strings cannot carry.
func legible(s string) string {
	const replacement = string(utf8.RuneError)
	return strings.ReplaceAll(strings.ToValidUTF8(s, replacement), "\x00", replacement)
}

// characterPosition converts a position in bytes. Both count from 1, and 0 means none.
func characterPosition(sql string, position int) int32 {
	if sql == "" || position < 1 || position > len(sql)+1 {
		return 0
	}
	return int32(utf8.RuneCountInString(sql[:position-1])) + 1
}

// reportSettings tells the client of the settings that have changed since it last heard.
func (c *conn) reportSettings() {
	settings, changed := c.session.Reported()
	if !changed {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if known, ok := c.reported[name]; !ok || known != settings[name] {
			c.send(&pgproto3.ParameterStatus{Name: name, Value: settings[name]})
		}
	}
	c.reported = settings
}
