package millrace

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/external"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// RegisterFunction offers a scalar function to CREATE FUNCTION ... LANGUAGE go, which gives it its SQL types, in every
// store of the process. Call it before Open. It panics if the name is taken.
//
// The function is called from many goroutines. Its result must depend on nothing but its arguments, since a view calls
// it again to retract a row. An error or a panic fails that row.
func RegisterFunction(name string, f func(args []any) (any, error)) {
	native := func(result *batch.Builder, columns []*batch.Vector, row int) error {
		args := make([]any, len(columns))
		for i, column := range columns {
			args[i] = valueAt(column, column.Kind, row)
		}
		value, err := f(args)
		if err != nil {
			return err
		}
		return appenderOf(result.Kind().Type(), time.UTC)(result, value)
	}
	if name == "" || f == nil || !external.Register(name, native) {
		panic(fmt.Sprintf("millrace: the function %q is nameless, nil or already registered", name))
	}
}

// Connector is a way to read or write the world outside. It has a source, a sink or both.
type Connector struct {
	// Name is what WITH (connector = '...') calls it, and Options what else may be given there, in lower case.
	Name    string
	Options []string
	// NewSource and NewSink check a definition, and touch nothing outside. They are called when an object is created or
	// altered and whenever it starts, and nothing is closed, so what they return should own nothing.
	NewSource func(Definition) (Source, error)
	NewSink   func(Definition) (Sink, error)
}

// Definition is what a statement has said of a source or sink.
type Definition struct {
	// ID is random, and lasts as long as the object.
	ID string
	// Options has those of the connector's that were given.
	Options map[string]string
	Columns []Column
}

// Source is a log of records that can be read again. The store commits its place in the log together with all that
// follows from the records, so each counts exactly once. It must be safe for concurrent use. A call that fails is
// tried again later.
type Source interface {
	// End returns an offset that every record so far is below, and that no later one will be. It is polled.
	End(ctx context.Context) (int64, error)
	// Read returns the first of the records whose offsets are at least from and below to, in order: as many as suits it,
	// and none only if there are none. They must not change afterwards.
	Read(ctx context.Context, from, to int64) ([]Record, error)
}

// Record is a row of a source. Offsets start at 0 or more, and may have gaps.
type Record struct {
	Offset int64
	Row    []any
}

// Sink takes the changes to a query's result, from one goroutine.
type Sink interface {
	// Write makes all the changes of an epoch durable. Epochs ascend, except that after a failure or a restart some
	// may come again. To store the last epoch with the changes, and skip up to it, is to take each exactly once.
	Write(ctx context.Context, epoch uint64, changes []Change) error
}

// RegisterConnector offers a connector to every store of the process. Call it before Open. It panics if the name is
// taken.
func RegisterConnector(c Connector) {
	spec := &connectors.Spec{Name: c.Name}
	for _, name := range c.Options {
		spec.SourceOptions = append(spec.SourceOptions, connectors.Option{Name: name})
	}
	if spec.SinkOptions = spec.SourceOptions; c.NewSource != nil {
		spec.NewSource = c.newSource
	}
	if c.NewSink != nil {
		spec.NewSink = c.newSink
	}
	if c.Name == "" || c.NewSource == nil && c.NewSink == nil || !registry.Register(spec) {
		panic(fmt.Sprintf("millrace: the connector %q is nameless, empty or already registered", c.Name))
	}
}

func (c Connector) definition(id string, options map[string]string, columns []types.Column) Definition {
	d := Definition{ID: id, Options: map[string]string{}, Columns: columnsOf(columns)}
	for _, name := range c.Options {
		if value, given := options[name]; given {
			d.Options[name] = value
		}
	}
	return d
}

// guard runs the program's code, and makes an error or a panic the connector's failure.
func (c Connector) guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
		if err != nil {
			err = pgerr.New(pgerr.ExternalRoutineException, "connector %s: %s", c.Name, connectors.ValidText(err.Error()))
		}
	}()
	return work()
}
