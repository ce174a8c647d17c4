package console

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const maxBody = 8 << 20

// jsonTypes leaves out all that a form can send, and so all that another site can without the browser asking first.
var jsonTypes = []string{"application/json", "application/x-ndjson", "application/jsonl"}

var (
	errMediaType = refusal{http.StatusUnsupportedMediaType,
		pgerr.New(pgerr.FeatureNotSupported, "the body must be JSON in UTF-8, not compressed").
			Hintf("Set Content-Type to one of: %s.", strings.Join(jsonTypes, ", "))}
	errTooLarge = refusal{http.StatusRequestEntityTooLarge,
		pgerr.New(pgerr.ProgramLimitExceeded, "the body is larger than %d MiB", maxBody>>20).
			Hintf("Divide it among several requests.")}
)

// readJSON returns the whole body, which it does not parse.
func (c *call) readJSON() ([]byte, error) {
	kind, parameters, _ := mime.ParseMediaType(c.Header.Get("Content-Type")) // a bad one is none of jsonTypes
	switch charset, coding := parameters["charset"], c.Header.Get("Content-Encoding"); {
	case !slices.Contains(jsonTypes, kind), charset != "" && !strings.EqualFold(charset, "utf-8"),
		coding != "" && coding != "identity":
		return nil, errMediaType
	case c.ContentLength > maxBody:
		return nil, errTooLarge
	}
	c.limitReading(time.Now().Add(transferTimeout))
	stop := context.AfterFunc(c.ctx, func() { c.limitReading(time.Now()) })
	body, err := io.ReadAll(http.MaxBytesReader(c.response, c.Body, maxBody))
	stop()
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return nil, errTooLarge
	case c.ctx.Err() != nil:
		return nil, context.Cause(c.ctx)
	case err != nil:
		return nil, pgerr.New(pgerr.ProtocolViolation, "could not read the body: %v", err)
	}
	// The server goes on reading to notice a client that leaves, and would take a timeout for that.
	c.limitReading(time.Time{})
	return body, nil
}

// decode reads a body that is one object with no other keys than those of a struct.
func (c *call) decode(into any, shape string) error {
	body, err := c.readJSON()
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(into); err == nil {
		if _, end := decoder.Token(); !errors.Is(end, io.EOF) {
			err = errors.New("there is more after the object")
		}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be this %s", cmp.Or(wrong.Field, "the body"), wrong.Value)
	}
	if err != nil {
		return pgerr.New(pgerr.InvalidParameterValue, "invalid request: %s", strings.TrimPrefix(err.Error(), "json: ")).
			Hintf("Send %s.", shape)
	}
	return nil
}

func (c *call) limitReading(until time.Time) {
	_ = http.NewResponseController(c.response).SetReadDeadline(until) // it fails only if the connection is gone
}
