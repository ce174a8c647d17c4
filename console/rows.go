package console

import (
	"net/http"
	"slices"

	"github.com/millrace-db/millrace/sql/pgerr"
)

type rowsAnswer struct {
	Rows       int       `json:"rows"`
	Duplicates int       `json:"duplicates"`
	Warnings   []problem `json:"warnings,omitempty"`
}

// postRows adds rows to a webhook table in one transaction, and answers once that is durable.
func postRows(c *call) (any, error) {
	body, err := c.readJSON()
	if err != nil {
		return nil, err
	}
	posted, err := c.session.Post(c.ctx, c.PathValue("name"), body)
	if err == nil {
		err = c.session.Sync(c.ctx)
	}
	if pgerr.Is(err, pgerr.ObjectNotInPrerequisiteState) { // The table is paused, and a sender should try again.
		err = refusal{http.StatusServiceUnavailable, pgerr.From(err)}
	}
	warnings := slices.DeleteFunc(c.notices, func(p problem) bool { return p.Severity != "WARNING" })
	return rowsAnswer{posted.Rows, posted.Duplicates, warnings}, err
}
