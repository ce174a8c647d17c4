// Package webhook is the connector of a table that clients post JSON to. Such a table is an ordinary one, and a request
// is a transaction, so there is no source here: only the reading of a body.
package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Connector declares the webhook connector.
var Connector = connectors.Spec{
	Name:     "webhook",
	Doc:      "A table that takes rows by `POST /api/v1/tables/NAME/rows`.",
	Fleeting: true,
	Posted:   true,
}

// Decode reads a body, which is a series of objects or of arrays of them, and stops at its first fault. A batch has the
// columns, and then for each a boolean that says whether the object left it out.
func Decode(body []byte, columns []types.Column, zone *time.Location, emit func(*batch.Batch) error) error {
	config := connectors.SourceConfig{Format: connectors.Format{Envelope: "plain", Encoding: "json"}, Zone: zone}
	for _, c := range columns {
		config.Fields = append(config.Fields, connectors.Field{Column: c})
	}
	decoder, err := format.NewObjects(config)
	if err != nil {
		return err
	}
	var objects []format.Message
	earlier := 0
	flush := func() error {
		decoded, omitted := decoder.Decode(objects)
		if len(decoded.Faults) > 0 {
			first := decoded.Faults[0]
			// A webhook has no format to give options to.
			message := strings.Replace(first.Message, format.PatternHint, "Write it as in ISO 8601.", 1)
			return pgerr.New(pgerr.InvalidTextRepresentation, "row %d: %s", earlier+int(first.Start)+1, message)
		}
		earlier, objects = earlier+len(objects), objects[:0]
		return emit(batch.New(decoded.Rows, append(decoded.Columns, omitted...)...))
	}
	err = split(body, func(value []byte) error {
		if value[0] != '{' {
			return pgerr.New(pgerr.InvalidTextRepresentation, "row %d is not a JSON object", earlier+len(objects)+1)
		}
		if objects = append(objects, format.Message{Value: value}); len(objects) < batch.Size {
			return nil
		}
		return flush()
	})
	if err != nil || len(objects) == 0 {
		return err
	}
	return flush()
}

// split visits each value, or each element of one that is an array. Unlike a file, a body must be valid throughout.
func split(body []byte, visit func(value []byte) error) error {
	values := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	for count := 0; ; count++ {
		var value json.RawMessage
		switch err := values.Decode(&value); {
		case errors.Is(err, io.EOF) && count > 0:
			return nil
		case errors.Is(err, io.EOF):
			return pgerr.New(pgerr.InvalidTextRepresentation, "the body is empty").
				Hintf("Send a JSON object, an array of them, or one on each line.")
		case err != nil:
			return pgerr.New(pgerr.InvalidTextRepresentation, "value %d of the body is not valid JSON: %v", count+1, err)
		}
		if err := eachElement(value, visit); err != nil {
			return err
		}
	}
}

func eachElement(valid []byte, visit func(value []byte) error) error {
	if valid[0] != '[' {
		return visit(valid)
	}
	elements := json.NewDecoder(bytes.NewReader(valid))
	_, err := elements.Token()
	for err == nil && elements.More() {
		var element json.RawMessage
		if err = elements.Decode(&element); err == nil {
			err = visit(element)
		}
	}
	return err
}
