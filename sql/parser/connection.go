package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// CreateSecret is CREATE SECRET or, if Alter is set, ALTER SECRET.
type CreateSecret struct {
	Name               *pg.RangeVar
	IfNotExists, Alter bool
	Options            []Option
	Value              string
}

// CreateConnection is CREATE CONNECTION.
type CreateConnection struct {
	Name        *pg.RangeVar
	IfNotExists bool
	Options     []Option
}

// Alter is ALTER SOURCE, TABLE, SINK or CONNECTION. It sets some options, adds some columns, takes a new snapshot,
// or else pauses or resumes.
type Alter struct {
	Kind       ObjectKind
	IfExists   bool
	Name       *pg.RangeVar
	Options    []Option
	Added      []AddedColumn
	Pause      bool
	Resnapshot bool
}

// AddedColumn is ADD COLUMN for a source.
type AddedColumn struct {
	SourceColumn
	IfNotExists bool
}

func (c *cursor) secret(alter bool) *CreateSecret {
	secret := &CreateSecret{Alter: alter, IfNotExists: !alter && c.ifNotExists(), Name: c.relation()}
	secret.Options = c.withOptions()
	if c.expect("AS"); !isString(c.peek()) {
		c.unexpected()
	}
	secret.Value = c.stringConstant()
	return secret
}

func (c *cursor) createConnection() *CreateConnection {
	connection := &CreateConnection{IfNotExists: c.ifNotExists(), Name: c.relation()}
	c.expect("WITH")
	connection.Options = c.options(c.assignment)
	return connection
}

// atAlterFeed tells an ALTER TABLE that is about the table's connector from those that are PostgreSQL's to read.
func (c *cursor) atAlterFeed() bool {
	return c.at("ALTER TABLE") &&
		c.has(c.afterAltered(), "PAUSE", "RESUME", "RESNAPSHOT", "SET (", "SET _ TO", "SET _ =")
}

// atAlterUpkeep does the same for an ALTER MATERIALIZED VIEW that is about how the view is kept fresh.
func (c *cursor) atAlterUpkeep() bool {
	ahead := *c
	if !ahead.accept("ALTER MATERIALIZED VIEW") {
		return false
	}
	ahead.accept("IF EXISTS")
	ahead.relation()
	return ahead.at("PAUSE", "RESUME", "SET (", "SET _ TO", "SET _ =")
}

func (c *cursor) alter() *Alter {
	c.expect("ALTER")
	alter := &Alter{Kind: c.objectKind(), IfExists: c.accept("IF EXISTS"), Name: c.relation()}
	c.refuse("swapping "+string(alter.Kind)+"s", "SWAP")
	if c.at("ADD") && (alter.Kind == Source || alter.Kind == Table) {
		alter.Added = list(c, c.addedColumn)
		return alter
	}
	c.refuse("this change to the columns or format of "+string(alter.Kind)+"s",
		"ADD", "DROP", "RENAME", "FORMAT", "REFRESH")
	switch running := alter.Kind != Connection; {
	case running && c.accept("PAUSE"):
		alter.Pause = true
	case running && c.accept("RESUME"):
	case alter.Kind == Table && c.accept("RESNAPSHOT"):
		alter.Resnapshot = true
	case c.accept("CONNECTOR WITH"), c.at("SET (") && c.accept("SET"):
		alter.Options = c.options(c.change)
	default:
		c.expect("SET")
		alter.Options = []Option{c.change()}
	}
	return alter
}

func (c *cursor) addedColumn() AddedColumn {
	c.refuse("this together with ADD COLUMN on rows from a connector", "DROP", "ALTER")
	c.expect("ADD")
	c.refuse("adding a watermark", "WATERMARK FOR")
	c.accept("COLUMN")
	ifNotExists := c.ifNotExists()
	return AddedColumn{c.sourceColumn(), ifNotExists}
}

// AlterOfFeed reads an ALTER TABLE statement again, now that its table is known to have a connector. Its locations
// count from offset.
func AlterOfFeed(sql string, offset int32) (*Alter, error) {
	padded := strings.Repeat(" ", int(offset)) + sql
	tokens, _ := scan(padded) // it has been parsed
	c := &cursor{sql: padded, tokens: tokens}
	alter := c.alter()
	if !c.atEnd() {
		c.unexpected()
	}
	if c.err != nil {
		return nil, c.err
	}
	return alter, nil
}

// change reads name {= | TO} {value | DEFAULT}.
func (c *cursor) change() Option {
	name := c.optionName()
	if !c.accept("TO") {
		c.expect("=")
	}
	if c.accept("DEFAULT") {
		return Option{Name: name}
	}
	return c.valueOf(name)
}
