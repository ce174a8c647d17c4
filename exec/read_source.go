package exec

import (
	"cmp"
	"context"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/exec/wall"
)

// ReadSource emits the chosen columns of a source, and reports the records that it rejects. It reads up to
// the positions or, if they are nil, what the source has now.
func ReadSource(
	ctx context.Context,
	o *catalog.Object,
	columns []int,
	until source.Positions,
	workers int,
	clock *wall.Clock,
	emit operator.Emit,
	reject func(source.Rejection),
) error {
	env, err := EnvOf(o)
	if err != nil {
		return err
	}
	schema, err := source.NewSchema(o, env)
	if err != nil {
		return err
	}
	config := schema.Config(columns, clock)
	config.Once, config.Until, config.Workers = until == nil, until, workers
	reader, progress := source.Start(config), source.NewProgress(config.Timing)
	defer reader.Close()
	for delivery := range reader.Deliveries() {
		progress.Accept(delivery)
		for _, rejection := range delivery.Rejections {
			reject(rejection)
		}
		if rows := schema.Rows(delivery, columns); rows != nil {
			err = emit(rows)
		}
		if err := cmp.Or(err, delivery.Err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}
