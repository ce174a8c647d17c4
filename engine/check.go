package engine

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/settings"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Checker plans statements, each against what those before it have defined. It builds nothing, reads and writes no
// rows, and reaches nothing outside: each statement runs in a transaction that is rolled back, and only its catalog is
// kept. So a statement that fails changes nothing, even in a transaction block.
//
// The engine's own definitions must not change while a Checker is open. It is not safe for concurrent use.
type Checker struct {
	// live says that it is the dry run of a server, and so may ask a database for the columns of a captured table.
	live    bool
	session *Session
	// stored is the catalog that the engine has.
	stored *catalog.Catalog
	draft
	// undo has the draft at BEGIN, and then at each savepoint.
	undo []namedDraft
}

// draft is what the statements so far would have left behind.
type draft struct {
	catalog *catalog.Catalog
	// lasting is settings without the effects of SET LOCAL.
	settings, lasting *settings.Values
	// origins lists the views and sinks that have been defined, each by its latest statement.
	origins []origin
}

type origin struct {
	id   catalog.ID
	node any
}

type namedDraft struct {
	name string
	draft
}

// Growth is a warning that the state of a view or sink is unbounded.
type Growth struct {
	Warning *pgerr.Error
	// Node is that of the statement that defined the object.
	Node any
}

// checkClient marks the session of a Checker.
type checkClient struct {
	Client
	checker *Checker
}

// checker returns the Checker whose session this is, or nil.
func (s *Session) checker() *Checker {
	client, _ := s.client.(checkClient)
	return client.checker
}

// NewChecker returns a Checker that sends notices to a client.
func (e *Engine) NewChecker(client Client) (*Checker, error) {
	c := &Checker{}
	s, err := e.Connect(Superuser, DefaultDatabase, nil, checkClient{client, c})
	if err != nil {
		return nil, err
	}
	now := e.clock.Now()
	defer now.Release()
	c.session, c.stored = s, now.Catalog
	c.draft = draft{catalog: now.Catalog, settings: s.settings, lasting: s.settings}
	return c, nil
}

// Close ends the checker's session.
func (c *Checker) Close() { c.session.Close() }

// InTransaction reports whether a transaction block is open.
func (c *Checker) InTransaction() bool { return len(c.undo) > 0 }

// Save returns a function that undoes all that is checked from now on.
func (c *Checker) Save() (restore func()) {
	saved := *c
	return func() { *c = saved }
}

// Growth returns the warnings about the objects as they are defined now, so none that a later statement made moot.
func (c *Checker) Growth() (all []Growth, _ error) {
	for _, origin := range c.origins {
		o := c.catalog.Object(origin.id)
		if o == nil {
			continue
		}
		root, err := physical.Decode(o.Plan)
		if err != nil {
			return nil, err
		}
		if warning := growthOf(o, root, c.catalog); warning != nil {
			warning.Code = pgerr.Warning
			all = append(all, Growth{warning, origin.node})
		}
	}
	return all, nil
}

// Check plans a statement, and takes on what it defines or sets. An error with the code of a warning says that the
// statement cannot be checked without reaching outside.
func (c *Checker) Check(ctx context.Context, stmt parser.Statement) error {
	if control, ok := stmt.Node.(*pg.TransactionStmt); ok {
		return c.control(control)
	}
	before, unsafe := c.draft, c.useOfNewLabel(ctx, stmt)
	if err := c.try(ctx, stmt); err != nil {
		return err
	}
	if unsafe != nil {
		c.draft = before
		return unsafe
	}
	if c.InTransaction() {
		return nil
	}
	return c.dropOnCommit()
}

// useOfNewLabel returns an error if a statement needs an enum label that the open transaction has added. No label of a
// Checker is ever published, so it finds that out by trying the statement without them.
func (c *Checker) useOfNewLabel(ctx context.Context, stmt parser.Statement) error {
	if !c.InTransaction() {
		return nil
	}
	var without []*catalog.Object
	for _, o := range c.catalog.All() {
		committed := c.undo[0].catalog.Object(o.ID)
		if o.Enum == nil || committed == nil || len(committed.Enum.Members) == len(o.Enum.Members) {
			continue
		}
		bare, enum := *o, *o.Enum
		enum.Members = slices.DeleteFunc(slices.Clone(enum.Members), func(m catalog.Member) bool {
			return !slices.ContainsFunc(committed.Enum.Members, func(old catalog.Member) bool { return old.OID == m.OID })
		})
		bare.Enum, without = &enum, append(without, &bare)
	}
	if without == nil {
		return nil
	}
	before, client := c.draft, c.session.client
	c.catalog, c.session.client = c.catalog.With(without...), checkClient{deafClient{}, c}
	err := c.try(ctx, stmt)
	c.draft, c.session.client = before, client
	if !pgerr.Is(err, pgerr.InvalidTextRepresentation) {
		return nil
	}
	unsafe := *pgerr.From(err)
	if name, label, ok := strings.Cut(strings.TrimPrefix(unsafe.Message, "invalid input value for enum "), ": "); ok {
		unsafe.Message = "unsafe use of new value " + label + " of enum type " + name
	}
	unsafe.Code, unsafe.Hint = pgerr.UnsafeNewEnumValueUsage, "New enum values must be committed before they can be used."
	return &unsafe
}

// dropOnCommit takes the tables that say ON COMMIT DROP out of the draft.
func (c *Checker) dropOnCommit() error {
	tables := slices.DeleteFunc(c.catalog.All(), func(o *catalog.Object) bool { return o.OnCommit != catalog.DropTable })
	if len(tables) == 0 {
		return nil
	}
	change := dropping(c.catalog, tables...)
	next, err := c.catalog.Apply(severing(strandedBy(c.catalog, change.Dropped)).Then(change))
	if err == nil {
		c.catalog = next
	}
	return err
}

// try runs a statement, and keeps only its catalog and settings.
func (c *Checker) try(ctx context.Context, stmt parser.Statement) error {
	s, before := c.session, c.draft
	s.settings = c.settings
	b := s.open()
	defer s.rollback()
	b.explicit, b.ifCommitted = c.InTransaction(), c.lasting
	b.Define(difference(c.stored, c.catalog))

	stmt.Node = withNoData(stmt.Node)
	p, err := s.Prepare(stmt, nil, false)
	if err != nil || p.ReturnsRows || isOnlyPlanned(stmt.Node) {
		return err
	}
	if _, err := s.Execute(ctx, p, nil, nil); err != nil {
		c.draft = before
		return err
	}
	now, err := b.Now()
	if err != nil {
		c.draft = before
		return err
	}
	defer now.Release()
	for _, o := range b.Created() {
		o.Inlined = nil // as in the store, since no other transaction can have replaced them
	}
	c.catalog, c.settings = now.Catalog, s.settings
	if c.lasting = b.ifCommitted; !c.InTransaction() {
		c.settings = c.lasting
	}
	return nil
}

// control follows BEGIN, COMMIT and their kin.
func (c *Checker) control(stmt *pg.TransactionStmt) error {
	switch stmt.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN, pg.TransactionStmtKind_TRANS_STMT_START:
		if c.InTransaction() {
			c.session.warn(pgerr.New(pgerr.ActiveTransaction, "there is already a transaction in progress"))
		} else {
			c.undo = []namedDraft{{draft: c.draft}}
		}
		return nil
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return c.end(stmt)
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT, pg.TransactionStmtKind_TRANS_STMT_RELEASE,
		pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return c.savepoint(stmt)
	}
	return pgerr.Unsupported("two-phase commit")
}

func (c *Checker) end(stmt *pg.TransactionStmt) error {
	switch {
	case !c.InTransaction() && stmt.Chain:
		return pgerr.New(pgerr.NoActiveTransaction, "AND CHAIN can only be used in transaction blocks")
	case !c.InTransaction():
		c.session.warn(pgerr.New(pgerr.NoActiveTransaction, "there is no transaction in progress"))
	case stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		c.draft = c.undo[0].draft
	}
	err := c.dropOnCommit()
	if c.settings, c.undo = c.lasting, nil; stmt.Chain {
		c.undo = []namedDraft{{draft: c.draft}}
	}
	return err
}

func (c *Checker) savepoint(stmt *pg.TransactionStmt) error {
	if !c.InTransaction() {
		return outsideBlock("a savepoint")
	}
	if stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT {
		c.undo = append(slices.Clip(c.undo), namedDraft{stmt.SavepointName, c.draft})
		return nil
	}
	for i, saved := range slices.Backward(c.undo) {
		if saved.name != stmt.SavepointName {
			continue
		}
		if c.undo = c.undo[:i]; stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO {
			c.draft, c.undo = saved.draft, append(slices.Clip(c.undo), saved)
		}
		return nil
	}
	return pgerr.New(pgerr.InvalidSavepoint, "savepoint %q does not exist", stmt.SavepointName)
}

// noteOrigin records the statement that defines a view or sink.
func (c *Checker) noteOrigin(o *catalog.Object, node any) {
	others := slices.DeleteFunc(slices.Clone(c.origins), func(earlier origin) bool { return earlier.id == o.ID })
	c.origins = append(others, origin{o.ID, node})
}

// difference returns the change that turns one catalog into another.
func difference(from, to *catalog.Catalog) (change catalog.Change) {
	change.Dropped = slices.DeleteFunc(from.All(), func(o *catalog.Object) bool { return to.Object(o.ID) != nil })
	for _, o := range to.All() {
		if old := from.Object(o.ID); old == nil {
			change.Added = append(change.Added, o)
		} else if old != o {
			change.Altered = append(change.Altered, catalog.Alteration{From: old, To: o})
		}
	}
	return change
}

// isOnlyPlanned reports whether running a statement that returns no rows would still read or write some, or commit.
func isOnlyPlanned(node any) bool {
	switch node.(type) {
	case *pg.InsertStmt, *pg.UpdateStmt, *pg.DeleteStmt, *pg.CopyStmt, *pg.ExecuteStmt,
		*parser.Subscribe, *pg.ClosePortalStmt, *pg.CreatedbStmt, *pg.DropdbStmt, *parser.Run, *parser.Cancel:
		return true
	}
	return false
}

// defines reports whether a statement can change what a later one means. Only those are ever run by an analysis, so
// one that is not listed here has no effect there.
func defines(stmt parser.Statement) bool {
	if query, ok := stmt.Node.(*pg.SelectStmt); ok {
		return query.IntoClause != nil
	}
	switch verb, _, _ := strings.Cut(commandName(stmt.Text), " "); verb {
	case "CREATE", "ALTER", "DROP", "COMMENT", "GRANT", "REVOKE", "REASSIGN", "SET", "RESET", "PREPARE":
		return true
	}
	return false
}

// withNoData makes CREATE TABLE AS and SELECT INTO leave their table empty.
func withNoData(node any) any {
	create, _ := node.(*pg.CreateTableAsStmt)
	if query, ok := node.(*pg.SelectStmt); ok {
		create = bind.SelectInto(query)
	}
	if create == nil {
		return node
	}
	create = proto.CloneOf(create)
	create.Into.SkipData = true
	return create
}
