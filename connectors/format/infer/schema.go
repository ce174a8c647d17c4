package infer

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/capture"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// fromSchema takes the columns that CREATE would find, and reads a sample with them.
func (in *inference) fromSchema(ctx context.Context) error {
	if err := in.describe(ctx); err != nil {
		return err
	}
	if len(in.columns) == 0 {
		return NothingToSample(in.spec.Name)
	}
	var seen, rejected int
	var first string
	err := in.scan(ctx, in.declaring(in.columns), func(rows connectors.Rows) bool {
		spoilt := map[int]bool{}
		for _, bad := range rows.Bad {
			spoilt[int(bad.Row)], first = true, cmp.Or(first, bad.Message)
		}
		for _, broken := range rows.Broken {
			first = cmp.Or(first, broken.Message)
		}
		in.addSample(rows.Columns, rows.Len, spoilt)
		seen, rejected = seen+rows.Len+len(rows.Broken), rejected+len(spoilt)+len(rows.Broken)
		return len(in.Sample) < maxSample && seen < maxRecords
	})
	in.noteRejected(rejected, first)
	if seen == 0 {
		in.notef("There are no records yet.")
	}
	return err
}

func (in *inference) describe(ctx context.Context) (err error) {
	switch {
	case in.spec.NewUpstream != nil && !in.isTable:
		return pgerr.Unsupported("a source with the connector %s", in.spec.Name).
			Hintf("Its rows can change or go, so write CREATE TABLE.")
	case in.spec.NewUpstream != nil:
		upstream, err := in.spec.NewUpstream(in.config.Identity, in.config.Options)
		if err != nil {
			return err
		}
		defer upstream.Close()
		columns, key, err := upstream.Describe(ctx, in.config.Options)
		in.columns, in.PrimaryKey = columns, append(in.PrimaryKey, key...)
		return err
	case in.spec.Describe != nil:
		in.columns, err = in.spec.Describe(in.config)
	}
	return err
}

func (in *inference) open(c connectors.SourceConfig) (connectors.Source, error) {
	if in.spec.NewUpstream != nil {
		return capture.NewSource(in.spec, c)
	}
	if in.isTable && in.spec.Head != nil { // A first reading of files is the same in any mode.
		c.Options = merged(c.Options, map[string]string{"mode": "append"})
	}
	return in.spec.NewSource(c)
}

// scan decodes what a source has now, a chunk at a time, for as long as use wants more.
func (in *inference) scan(ctx context.Context, c connectors.SourceConfig, use func(connectors.Rows) bool) error {
	source, err := in.open(c)
	if err != nil {
		return err
	}
	scanner := source.Scan(connectors.Scope{Wanted: allOf(c), Once: true, Context: ctx})
	defer scanner.Close()
	splits, err := scanner.Poll()
	if err != nil {
		return err
	}
	slices.Sort(splits)
	for more := true; more && len(splits) > 0 && ctx.Err() == nil; {
		switch chunk, err := scanner.Next(splits[0]); {
		case err != nil:
			return err
		case chunk == nil || chunk.Offset == nil:
			splits = splits[1:]
		case chunk.Records != nil:
			more = use(chunk.Records.Decode())
			chunk.Records.Release()
		}
	}
	return context.Cause(ctx)
}
