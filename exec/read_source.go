package exec

import (
	"cmp"
	"context"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/exec/wall"
)

// Pass is one reading of some columns of a source, apart from the dataflow.
type Pass struct {
	Source   *catalog.Object
	Resolver endpoint.Resolver
	Columns  []int
	// Until is where to stop. If it is nil, the pass reads what the source has now.
	Until   source.Positions
	Workers int
	Clock   *wall.Clock
}

// Read emits the rows, and reports the records that the source rejects. It returns the columns that no record has.
func (p Pass) Read(ctx context.Context, emit operator.Emit, reject func(source.Rejection)) (absent []int, _ error) {
	env, err := EnvOf(p.Source)
	if err != nil {
		return nil, err
	}
	schema := source.Open(p.Source, env, p.Resolver)
	config := schema.Config(p.Columns, p.Clock)
	config.Once, config.Until, config.Workers = p.Until == nil, p.Until, p.Workers
	config.Tolerance = schema.Tolerance(p.Columns)
	reader, progress := source.Start(config), schema.NewProgress(p.Clock)
	defer reader.Close()
	for err == nil {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case delivery, open := <-reader.Deliveries():
			if !open {
				return progress.Absent(p.Source), nil
			}
			progress.Accept(delivery)
			for _, rejection := range delivery.Rejections {
				reject(rejection)
			}
			if rows := schema.Rows(delivery, p.Columns); rows != nil {
				err = emit(rows)
			}
			err = cmp.Or(err, delivery.Err)
		}
	}
	return nil, err
}
