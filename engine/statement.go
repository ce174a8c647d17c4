package engine

import (
	"context"
	"errors"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/settings"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/exec/budget"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Prepared is a statement that has been planned. It plans itself again when what it depends on changes.
type Prepared struct {
	Parameters  []types.Kind
	ReturnsRows bool
	Columns     []types.Column
	// Origins is empty, or has one for each column.
	Origins []Origin
	// Streams says that the statement changes nothing, and so may be suspended or abandoned between its rows.
	Streams bool
	// Binary says that it fetches from a BINARY cursor.
	Binary bool

	statement parser.Statement
	// declared and acceptsParameters are what Prepare was given.
	declared          []types.Kind
	acceptsParameters bool
	// catalog and settings are what run was planned under.
	catalog  *catalog.Catalog
	settings *settings.Values
	run      func(*execution) (tag string, err error)
	lockings lockings
	traits
	// shown is the text for pg_stat_activity.
	shown string
	runs  int64
}

// traits are what planning finds out about a statement.
type traits struct {
	// transient says that the plan is for a cursor or a named statement, and the name may come to mean another.
	transient bool
	// calls says that it runs a named statement.
	calls bool
}

// plan is what a statement family makes of a statement.
type plan struct {
	// columns is nil if the statement returns no rows.
	columns []types.Column
	run     func(*execution) (tag string, err error)
}

// planning is the context in which a statement is bound.
type planning struct {
	names
	*bind.Binder
	statement parser.Statement
	// locking gathers the SELECTs with FOR UPDATE or the like that the statement's plans read.
	locking []*logical.Locking
	traits
	streams, binary bool
	// once says that a sink is to be given the final result of its query, and so nothing to take back.
	once    bool
	origins []Origin
}

// Prepare plans a statement against the definitions that the session sees now. A parameter whose type is
// Unknown or not given takes the one its use implies.
func (s *Session) Prepare(stmt parser.Statement, parameters []types.Kind, acceptParameters bool) (*Prepared, error) {
	now, err := s.now(stmt)
	if err != nil {
		return nil, err
	}
	defer now.Release()
	cached := s.cache.prepared[stmt.Node]
	if cached != nil && cached.isCurrent(s, now) && cached.acceptsParameters == acceptParameters &&
		slices.Equal(cached.declared, parameters) {
		return cached, nil
	}
	p, err := s.prepare(now, stmt, parameters, acceptParameters)
	if err == nil {
		s.cache.remember(p)
	}
	return p, err
}

func (s *Session) now(stmt parser.Statement) (checkpoint.Moment, error) {
	if leavesFailure(stmt.Node) {
		// Ending a transaction or going back in it must work even when its definitions no longer apply.
		return s.engine.clock.Now(), nil
	}
	if s.open().failed {
		return checkpoint.Moment{}, errFailedTransaction
	}
	return s.block.Now()
}

// IsEmpty reports whether p is one that Prepare did not make, and that has nothing to run.
func (p *Prepared) IsEmpty() bool { return p.run == nil }

func (p *Prepared) isCurrent(s *Session, now checkpoint.Moment) bool {
	return p.catalog == now.Catalog && p.settings == s.settings && !p.transient
}

func (s *Session) planning(c *catalog.Catalog, stmt parser.Statement) *planning {
	n := names{s, c}
	var visible bind.Names = n
	if s.settings.RestrictsViews || s.settings.RestrictsSources {
		visible = restricted{n}
	}
	return &planning{names: n, Binder: bind.New(visible, s.Zone()), statement: stmt}
}

func (p *planning) explains() bool {
	_, ok := p.statement.Node.(*parser.Explain)
	return ok
}

func (s *Session) prepare(
	now checkpoint.Moment,
	stmt parser.Statement,
	declared []types.Kind,
	acceptParameters bool,
) (*Prepared, error) {
	p := s.planning(now.Catalog, stmt)
	p.Parameters, p.AcceptParameters = slices.Clone(declared), acceptParameters
	planned, err := p.plan(stmt.Node)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(p.Parameters, types.Unknown); i >= 0 {
		return nil, pgerr.New(pgerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	return &Prepared{
		Parameters: p.Parameters, ReturnsRows: planned.columns != nil, Columns: planned.columns,
		statement: stmt, declared: slices.Clone(declared), acceptsParameters: acceptParameters,
		catalog: now.Catalog, settings: s.settings, run: planned.run, lockings: p.planLockings(),
		Origins: p.origins, Streams: p.streams, Binary: p.binary, traits: p.traits, shown: keptText(stmt),
	}, nil
}

// execution is one run of a statement.
type execution struct {
	names
	ctx       context.Context
	statement parser.Statement
	now       checkpoint.Moment
	env       *expr.Env
	emit      func(*batch.Batch) error
	memory    budget.Account
	// supplied holds the rows of the relations that the statement makes up itself.
	supplied map[*catalog.Object]*batch.Batch
	// locked holds the result of each of the lockings that has run.
	lockings lockings
	locked   map[*catalog.Object][]*batch.Batch
}

// Execute runs a statement in the open transaction, or in a new implicit one, and returns its command tag.
// Each argument holds one value. Every row that is emitted has the weight 1.
func (s *Session) Execute(
	ctx context.Context,
	p *Prepared,
	args []*batch.Vector,
	emit func(*batch.Batch) error,
) (string, error) {
	started := s.engine.timeOfDay()
	s.showActive(p, started)
	return s.executeOrRetry(ctx, p, args, emit, started)
}

func (s *Session) executeOrRetry(
	ctx context.Context, p *Prepared, args []*batch.Vector, emit func(*batch.Batch) error, started types.Timestamptz,
) (string, error) {
	for p.runs++; ; {
		tag, err := s.execute(ctx, p, args, emit, started)
		// The data of a COPY cannot be had again.
		if _, copies := p.statement.Node.(*pg.CopyStmt); copies || !errors.Is(err, txn.ErrReshaped) {
			return tag, err
		}
	}
}

func (s *Session) execute(
	ctx context.Context, p *Prepared, args []*batch.Vector, emit func(*batch.Batch) error, started types.Timestamptz,
) (string, error) {
	now, err := s.now(p.statement)
	if err != nil {
		return "", err
	}
	x := &execution{names: names{s, now.Catalog}, statement: p.statement, now: now, emit: emit}
	x.memory = s.engine.queryMemory.Open()
	defer func() {
		x.now.Release()
		x.memory.Close()
	}()
	if !p.isCurrent(s, now) {
		fresh, err := s.prepare(now, p.statement, p.Parameters, p.acceptsParameters)
		if err != nil {
			return "", err
		}
		if !slices.Equal(fresh.Columns, p.Columns) {
			return "", pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type")
		}
		p.catalog, p.settings, p.run, p.lockings = fresh.catalog, fresh.settings, fresh.run, fresh.lockings
		p.Origins = fresh.Origins
	}
	if x.lockings = p.lockings; x.lockings != nil {
		// Each has a parameter of its own.
		args = slices.Concat(args, slices.Repeat([]*batch.Vector{batch.Of(int64(0))}, len(p.lockings)))
	}
	x.env = &expr.Env{Parameters: x.relabelled(args), Env: kernel.Env{
		Zone:            s.Zone(),
		TransactionTime: s.open().began,
		StatementTime:   max(started, s.block.began),
		Session:         sessionInfo{x},
		Clock:           s.engine.options.Clock.Now,
	}}
	s.block.LockTimeout = s.settings.LockTimeout
	var cancel context.CancelFunc
	x.ctx, cancel = s.withTimeout(ctx)
	defer cancel()
	x.env.Context = x.ctx
	fault.Reach(fault.Statement, "")
	return p.run(x)
}

var errStatementTimeout = pgerr.New(pgerr.QueryCanceled, "canceling statement due to statement timeout")

func (s *Session) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.settings.StatementTimeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, s.settings.StatementTimeout, errStatementTimeout)
}

// output emits a result, a row for each copy, and counts the rows.
func (x *execution) output(count *int) func(*batch.Batch) error {
	return func(b *batch.Batch) error {
		for rows := range b.Unrolled {
			if x.ctx.Err() != nil {
				return context.Cause(x.ctx)
			}
			if err := x.emit(rows); err != nil {
				return err
			}
			*count += rows.Len()
		}
		return nil
	}
}

// textPlan returns a plan whose result is rows of text.
func textPlan(tag string, names []string, rows func(*execution) ([][]string, error)) plan {
	columns := make([]types.Column, len(names))
	for i, name := range names {
		columns[i] = types.Column{Name: name, Type: types.Text.Type()}
	}
	return plan{columns, func(x *execution) (string, error) {
		all, err := rows(x)
		if err != nil || len(all) == 0 {
			return tag, err
		}
		result := batch.New(len(all))
		for i := range names {
			values := batch.NewBuilder(types.Text, len(all))
			for _, row := range all {
				values.AppendString(row[i])
			}
			result.Columns = append(result.Columns, values.Finish())
		}
		return tag, x.emit(result)
	}}
}
