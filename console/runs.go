package console

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// pathName returns the name in the path, which is spelt as in SQL, in a form that can go into a statement.
func (c *call) pathName() (string, error) {
	name, err := parser.ParseRelation(c.PathValue("name"))
	if err != nil {
		return "", pgerr.From(err).Hintf(`Spell it as in SQL, such as sales.nightly or "Nightly export".`)
	}
	return parser.SpellRelation(name), nil
}

func startRun(c *call) (any, error) {
	job, err := c.pathName()
	if err != nil {
		return nil, err
	}
	started, err := c.ask("RUN JOB " + job + " NOWAIT")
	if pgerr.Is(err, pgerr.UndefinedObject) {
		return nil, refusal{http.StatusNotFound, pgerr.From(err)}
	} else if err != nil {
		return nil, err
	}
	id := string(started[0]["run"])
	location := url.URL{Path: "/api/v1/runs/" + id, RawQuery: c.URL.RawQuery}
	run, err := c.runWith(id)
	return accepted{location.String(), run}, err
}

func getRun(c *call) (any, error) { return c.runWith(c.PathValue("id")) }

// cancelRun answers at once. The run may take a moment to end, and may still succeed.
func cancelRun(c *call) (any, error) {
	id := c.PathValue("id")
	_, err := c.runWith(id) // It is a number, then.
	if err == nil {
		_, err = c.ask("CANCEL RUN " + id)
	}
	if err != nil {
		return nil, err
	}
	return c.runWith(id)
}

func (c *call) runWith(id string) (any, error) {
	if _, err := strconv.ParseUint(id, 10, 63); err == nil {
		switch found, err := c.ask("SELECT * FROM mr_catalog.runs WHERE id = $1", id); {
		case err != nil:
			return nil, err
		case found != nil:
			return found[0], nil
		}
	}
	return nil, refusal{http.StatusNotFound, pgerr.New(pgerr.UndefinedObject, "run %s does not exist", id)}
}
