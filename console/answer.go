package console

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// problem is an error or a warning, as the API spells it.
type problem struct {
	SQLState pgerr.Code `json:"sqlstate"`
	Message  string     `json:"message"`
	Detail   string     `json:"detail,omitempty"`
	Hint     string     `json:"hint,omitempty"`
	Where    string     `json:"where,omitempty"`
	// Position counts the characters of the request's SQL from 1.
	Position int `json:"position,omitempty"`
	// Severity is for what is not an error.
	Severity string `json:"severity,omitempty"`
}

func problemOf(e *pgerr.Error) problem {
	return problem{SQLState: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint, Where: e.Where}
}

// failure is the answer to a request that has failed. One that ran SQL says how far that had come.
type failure struct {
	Error   problem   `json:"error"`
	Earlier []result  `json:"earlier,omitempty"`
	Notices []problem `json:"notices,omitempty"`
}

// accepted is an answer with the status 202 and the path at which to follow what has begun.
type accepted struct {
	location string
	body     any
}

// answered is the answer of an endpoint that has written its own.
type answered struct{}

// refusal is an error whose status its SQLSTATE does not tell.
type refusal struct {
	status int
	cause  *pgerr.Error
}

func (r refusal) Error() string { return r.cause.Error() }
func (r refusal) Unwrap() error { return r.cause }

// statuses is by SQLSTATE, or else by its class. 503 says that the same request may succeed later.
var statuses = map[pgerr.Code]int{
	pgerr.InsufficientPrivilege: http.StatusForbidden,
	pgerr.UndefinedTable:        http.StatusNotFound,
	pgerr.InvalidSchemaName:     http.StatusNotFound,
	pgerr.InvalidCatalogName:    http.StatusNotFound,
	pgerr.LockNotAvailable:      http.StatusServiceUnavailable,
	pgerr.UniqueViolation:       http.StatusConflict,
	pgerr.ForeignKeyViolation:   http.StatusConflict,
	pgerr.ReadOnlyTransaction:   http.StatusForbidden,
	pgerr.DiskFull:              http.StatusInsufficientStorage,

	"28": http.StatusUnauthorized,
	"40": http.StatusServiceUnavailable,
	"53": http.StatusServiceUnavailable,
	"55": http.StatusConflict,
	"57": http.StatusServiceUnavailable,
	"58": http.StatusInternalServerError,
	"F0": http.StatusInternalServerError,
	"XX": http.StatusInternalServerError,
}

func statusOf(err error) int {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	code := pgerr.From(err).Code
	for _, key := range []pgerr.Code{code, code[:2]} {
		if status, known := statuses[key]; known {
			return status
		}
	}
	return http.StatusBadRequest
}

func respond(w http.ResponseWriter, r *http.Request, answer any, err error) {
	status := http.StatusOK
	if _, isTold := answer.(failure); err != nil && !isTold {
		answer = failure{Error: problemOf(pgerr.From(err))}
	}
	switch special := answer.(type) {
	case answered:
		return
	case accepted:
		w.Header().Set("Location", special.location)
		status, answer = http.StatusAccepted, special.body
	case failure:
		status = statusOf(err)
	}
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", challengeFor(r))
	case http.StatusServiceUnavailable, http.StatusInsufficientStorage:
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	// A client that is gone needs neither the limit nor the answer.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}
