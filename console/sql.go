package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/pipeline"
	"github.com/millrace-db/millrace/sql/types"
)

// maxAnswer bounds the rows of a request, which are held until it has committed.
const maxAnswer = 64 << 20

var (
	errOpenTransaction = pgerr.New(pgerr.ActiveTransaction, "the transaction is still open at the end of the request").
				Detailf("It has been rolled back.").Hintf("Each request has a session of its own. End it with COMMIT or ROLLBACK.")
	errTooMany = pgerr.New(pgerr.ProgramLimitExceeded, "the result is larger than %d MiB", maxAnswer>>20).
			Hintf("Ask for fewer rows, give a limit, or use a PostgreSQL client.")
	errEndless = pgerr.Unsupported("SUBSCRIBE here").Hintf("Use GET /api/v1/subscribe/NAME.")
	errEnough  = errors.New("the limit has been reached")
)

type sqlRequest struct {
	SQL    *string           `json:"sql"`
	Params []json.RawMessage `json:"params"`
	// Autocommit commits each statement by itself, as psql does with a file.
	Autocommit bool `json:"autocommit"`
	// Text asks for each value as psql prints it.
	Text bool `json:"text"`
	// Limit, unless it is 0, is how many rows of each result to return.
	Limit uint `json:"limit"`
}

// result is that of one statement.
type result struct {
	Tag       string            `json:"tag"`
	Columns   []column          `json:"columns,omitzero"`
	Rows      []json.RawMessage `json:"rows,omitzero"`
	Truncated bool              `json:"truncated,omitempty"`
}

// sqlAnswer is the result of the last statement, and those of the others.
type sqlAnswer struct {
	result
	Earlier []result  `json:"earlier,omitempty"`
	Notices []problem `json:"notices,omitempty"`
}

func postSQL(c *call) (any, error) {
	const shape = `{"sql": "...", "params": [...]}`
	var request sqlRequest
	if err := c.decode(&request, shape); err != nil {
		return nil, err
	}
	if request.SQL == nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid request: "sql" is missing`).Hintf("Send %s.", shape)
	}
	results, err := c.runScript(request)
	if err != nil {
		cause := pgerr.From(err)
		told := problemOf(cause)
		told.Position = cause.CharacterIn(*request.SQL)
		if statusOf(err) == http.StatusNotFound { // The route is there, whatever its SQL names.
			err = refusal{http.StatusBadRequest, cause}
		}
		return failure{told, results, c.notices}, err
	}
	answer := sqlAnswer{Notices: c.notices}
	if last := len(results) - 1; last >= 0 {
		answer.result, answer.Earlier = results[last], results[:last]
	}
	return answer, nil
}

// runScript returns the results of the statements that ran, whether or not they then committed.
func (c *call) runScript(request sqlRequest) (results []result, _ error) {
	statements, err := c.session.Parse(*request.SQL)
	if err != nil {
		return nil, err
	}
	if len(request.Params) > 0 && len(statements) != 1 {
		return nil, pgerr.New(pgerr.SyntaxError, "params need exactly one statement")
	}
	room := maxAnswer
	for _, stmt := range statements {
		if len(statements) > 1 && !request.Autocommit {
			c.session.InScript()
		}
		r, err := c.runStatement(stmt, request, &room)
		if err == nil && request.Autocommit {
			err = c.session.Sync(c.ctx)
		}
		if err != nil && len(statements) > 1 {
			err = pgerr.From(err).At(stmt.Offset)
		}
		if err != nil {
			return results, err
		}
		results = append(results, r)
	}
	if c.session.Status() != 'I' {
		return results, errOpenTransaction
	}
	return results, c.session.Sync(c.ctx)
}

func (c *call) runStatement(stmt parser.Statement, request sqlRequest, room *int) (r result, _ error) {
	if follows, ok := stmt.Node.(*parser.Subscribe); ok && follows.Declare == nil {
		return r, errEndless.At(stmt.Offset)
	}
	p, err := c.session.Prepare(stmt, nil, true)
	if err != nil {
		return r, err
	}
	arguments, err := argumentsOf(request.Params, p.Parameters, c.session.Zone())
	if err != nil {
		return r, err
	}
	if p.ReturnsRows {
		r.Columns, r.Rows = columnsOf(p.Columns), []json.RawMessage{}
	}
	spell := rowSpeller(p.Columns, c.session.Zone(), request.Text)
	r.Tag, err = c.session.Execute(c.ctx, p, arguments, func(b *batch.Batch) error {
		for row := range b.Len() {
			if request.Limit > 0 && uint(len(r.Rows)) == request.Limit {
				if r.Truncated = true; p.Streams {
					return errEnough
				}
				return nil
			}
			r.Rows = append(r.Rows, spell(nil, b, row))
			if *room -= len(r.Rows[len(r.Rows)-1]) + rowOverhead; *room < 0 {
				return errTooMany
			}
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		r.Tag, err = fmt.Sprint("SELECT ", len(r.Rows)), nil
	}
	return r, err
}

// rowOverhead is the memory that a row takes beyond its text.
const rowOverhead = 32

// ask runs a statement of the console's own, and returns its rows as JSON objects.
func (c *call) ask(sql string, params ...string) (objects []map[string]json.RawMessage, _ error) {
	request := sqlRequest{SQL: &sql}
	for _, param := range params {
		request.Params = append(request.Params, types.AppendJSONString(nil, param))
	}
	results, err := c.runScript(request)
	if err != nil {
		return nil, err
	}
	for _, row := range results[0].Rows {
		var values []json.RawMessage
		err = cmp.Or(err, json.Unmarshal(row, &values))
		object := map[string]json.RawMessage{}
		for i, value := range values {
			object[results[0].Columns[i].Name] = value
		}
		objects = append(objects, object)
	}
	return objects, err
}

type analyseRequest struct {
	SQL  *string         `json:"sql"`
	Spec json.RawMessage `json:"spec"`
}

func postAnalyse(c *call) (any, error) {
	const shape = `{"sql": "..."} or {"spec": {...}}`
	var request analyseRequest
	if err := c.decode(&request, shape); err != nil {
		return nil, err
	}
	text := string(request.Spec)
	if request.SQL != nil {
		text = *request.SQL
	}
	if (request.SQL == nil) != pipeline.IsSpec(string(request.Spec)) || request.SQL != nil && request.Spec != nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid request").Hintf("Send %s.", shape)
	}
	rows, err := c.ask("SELECT mr_catalog.analyse($1) AS report", text)
	if err != nil {
		return nil, err
	}
	return rows[0]["report"], nil
}
