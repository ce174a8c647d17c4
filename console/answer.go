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
}

func problemOf(e *pgerr.Error) problem { return problem{e.Code, e.Message, e.Detail, e.Hint} }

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
	pgerr.UniqueViolation:       http.StatusConflict,
	pgerr.ForeignKeyViolation:   http.StatusConflict,
	pgerr.ReadOnlyTransaction:   http.StatusForbidden,
	pgerr.DiskFull:              http.StatusInsufficientStorage,

	"28": http.StatusUnauthorized,
	"40": http.StatusServiceUnavailable,
	"53": http.StatusServiceUnavailable,
	"55": http.StatusServiceUnavailable,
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

func respond(w http.ResponseWriter, answer any, err error) {
	status := http.StatusOK
	if err != nil {
		status, answer = statusOf(err), map[string]problem{"error": problemOf(pgerr.From(err))}
	}
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Basic realm="millrace", charset="UTF-8"`)
	case http.StatusServiceUnavailable, http.StatusInsufficientStorage:
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// A client that is gone needs neither the limit nor the answer.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}
