package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// leading counts the columns of SUBSCRIBE that come before the relation's: mr_epoch and mr_diff.
const leading = 2

// subscribe sends SUBSCRIBE as server-sent events. Only an event that ends an epoch has an id, so a client that comes
// back with Last-Event-ID misses nothing.
func subscribe(c *call) (any, error) {
	sql, asText, err := c.subscription()
	if err != nil {
		return nil, err
	}
	statements, err := c.session.Parse(sql)
	if err != nil {
		return nil, err
	}
	p, err := c.session.Prepare(statements[0], nil, false)
	if err != nil {
		return nil, err
	}
	c.limitReading(time.Time{})
	s := &eventStream{call: c, columns: p.Columns[leading:]}
	s.spell = rowSpeller(s.columns, c.session.Zone(), asText)
	if _, err = c.session.Execute(c.ctx, p, nil, s.send); !s.begun {
		return nil, err
	}
	if err != nil {
		_ = s.event("error", "", problemOf(pgerr.From(err))) // the client may be the cause
	}
	return answered{}, nil
}

func (c *call) subscription() (sql string, asText bool, _ error) {
	name, err := c.pathName()
	if err != nil {
		return "", false, err
	}
	query := c.URL.Query()
	if asText, err = types.ParseBool(cmp.Or(query.Get("text"), "false")); err != nil {
		return "", false, err
	}
	if since := cmp.Or(c.Header.Get("Last-Event-ID"), query.Get("since")); since != "" {
		if _, err := strconv.ParseUint(since, 10, 63); err != nil {
			return "", false, pgerr.New(pgerr.InvalidParameterValue, "invalid epoch %q", since)
		}
		return "SUBSCRIBE " + name + " SINCE " + since + " WITH (progress = true)", asText, nil
	}
	snapshot, err := types.ParseBool(cmp.Or(query.Get("snapshot"), "true"))
	return fmt.Sprintf("SUBSCRIBE %s WITH (progress = true, snapshot = %t)", name, snapshot), asText, err
}

type eventStream struct {
	*call
	columns []types.Column
	spell   func([]byte, *batch.Batch, int) []byte
	// begun is set with the first event, until which an error can still have its status.
	begun bool
}

type change struct {
	Diff int64           `json:"diff"`
	Row  json.RawMessage `json:"row"`
}

func (s *eventStream) send(b *batch.Batch) error {
	if !s.begun {
		s.begun = true
		s.response.Header().Set("Content-Type", "text/event-stream")
		s.response.Header().Set("X-Accel-Buffering", "no")
		if err := s.event("columns", "", columnsOf(s.columns)); err != nil {
			return err
		}
	}
	epochs, diffs := batch.Fixed[int64](b.Columns[0]), batch.Fixed[int64](b.Columns[1])
	rows := batch.New(b.Len(), b.Columns[leading:]...)
	var changes []change
	for i, diff := range diffs {
		if diff != 0 {
			changes = append(changes, change{diff, s.spell(nil, rows, i)})
		}
		if changes != nil && (diff == 0 || i == len(diffs)-1) {
			if err := s.event("changes", "", changes); err != nil {
				return err
			}
			changes = nil
		}
		if diff == 0 {
			if err := s.event("commit", fmt.Sprint(epochs[i]), map[string]int64{"epoch": epochs[i]}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *eventStream) event(name, id string, data any) error {
	event := bytes.NewBufferString("event: " + name + "\n")
	if id != "" {
		event.WriteString("id: " + id + "\n")
	}
	event.WriteString("data: ")
	// The encoder takes out the line ends that a json value may have.
	if err := json.NewEncoder(event).Encode(data); err != nil {
		return err
	}
	control := http.NewResponseController(s.response)
	_ = control.SetWriteDeadline(time.Now().Add(transferTimeout)) // it fails only if the connection is gone
	_, err := s.response.Write(append(event.Bytes(), '\n'))
	return cmp.Or(err, control.Flush())
}
