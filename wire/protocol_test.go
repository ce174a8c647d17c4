package wire

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/jackc/pgx/v5/pgproto3"
)

// TestProtocol plays the conversations in testdata, each file on one connection. The command "send" takes
// a message a line, and shows the answers up to a ReadyForQuery for each Query and Sync, or up to the
// messages named by until=. Apart from the file "limits", the answers are the same as PostgreSQL 15's.
func TestProtocol(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		c := serve(t).logIn()
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) (answers string) {
			var awaited []string
			for line := range strings.SplitSeq(d.Input, "\n") {
				name, body, _ := strings.Cut(line, " ")
				if c.Send(compose(t, name, body)); name == "Query" || name == "Sync" {
					awaited = append(awaited, "ReadyForQuery")
				}
			}
			c.send()
			if until, ok := d.Arg("until"); ok {
				awaited = until.Vals
			}
			for _, last := range awaited {
				answers += c.until(last)
			}
			return answers
		})
	})
}

// compose makes a message from its text, if it has only that, or else from its fields in JSON.
func compose(t *testing.T, name, body string) pgproto3.FrontendMessage {
	switch name {
	case "Query":
		return &pgproto3.Query{String: body}
	case "CopyData":
		return &pgproto3.CopyData{Data: []byte(strings.ReplaceAll(body, `\n`, "\n"))}
	}
	message := map[string]pgproto3.FrontendMessage{
		"Parse": &pgproto3.Parse{}, "Bind": &pgproto3.Bind{}, "Describe": &pgproto3.Describe{},
		"Execute": &pgproto3.Execute{}, "Close": &pgproto3.Close{}, "Flush": &pgproto3.Flush{},
		"Sync": &pgproto3.Sync{}, "CopyDone": &pgproto3.CopyDone{}, "CopyFail": &pgproto3.CopyFail{},
		"FunctionCall": &pgproto3.FunctionCall{},
	}[name]
	check(t, json.Unmarshal([]byte("{"+body+"}"), message))
	return message
}
