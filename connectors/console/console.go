// Package console is the sink that prints changes on the process's standard output, as a line of JSON each.
package console

import (
	"context"
	"fmt"
	"io"
	"os"
	"unicode"
	"unicode/utf16"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format/encode"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Connector declares the sink.
var Connector = connectors.Spec{
	Name: "console",
	Doc:  "Prints a query's changes on the standard output of the server, or of `millrace run`.",
	// That is the envelope which carries any change, with or without a key.
	Envelope: func(map[string]string, bool) (string, error) { return "debezium", nil },
	NewSink:  func(config connectors.SinkConfig) (connectors.Sink, error) { return newSink(config, os.Stdout), nil },
}

type sink struct {
	ctx context.Context
	out io.Writer
	// name is a JSON string.
	name   []byte
	object func(dst []byte, b *batch.Batch, row int) []byte
}

func newSink(config connectors.SinkConfig, out io.Writer) *sink {
	name := types.AppendJSONString(nil, config.Name)
	return &sink{out: out, name: name, object: encode.JSONObject(config.Columns, config.Zone)}
}

func (s *sink) Open(ctx context.Context, _ []byte) error {
	s.ctx = ctx
	return nil
}

func (s *sink) Write(epoch uint64, changes *batch.Batch) error {
	var lines, line []byte
	for row, weight := range changes.Weights {
		line = fmt.Appendf(line[:0], `{"sink":%s,"epoch":%d,"diff":%d,"row":`, s.name, epoch, weight)
		line = s.object(line, changes, row)
		lines = append(appendPrintable(lines, line), "}\n"...)
	}
	// A pipe that nobody reads blocks a write for good, which must not keep the sink from stopping.
	written := make(chan error, 1)
	go func() {
		_, err := s.out.Write(lines)
		written <- err
	}()
	select {
	case <-s.ctx.Done():
		return s.ctx.Err()
	case err := <-written:
		if err != nil {
			return pgerr.New(pgerr.IOError, "cannot print the sink's changes: %v", err)
		}
		return nil
	}
}

// appendPrintable respells JSON without the characters that a terminal would act on, or not show.
func appendPrintable(dst, json []byte) []byte {
	for _, r := range string(json) {
		switch {
		case r == '\t': // one within a string is escaped already
			dst = append(dst, ' ')
		case unicode.IsGraphic(r):
			dst = append(dst, string(r)...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				dst = fmt.Appendf(dst, `\u%04x`, unit)
			}
		}
	}
	return dst
}

func (*sink) Commit() ([]byte, error) { return nil, nil }

func (*sink) Close() error { return nil }
