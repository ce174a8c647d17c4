package wire

import (
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// What a Describe or Close message is about.
const (
	ofStatement = 'S'
	ofPortal    = 'P'
)

func (c *conn) parse(m *pgproto3.Parse) error {
	if m.Name == "" {
		c.unnamed = nil
	}
	c.sql = m.Query
	script, err := c.session.Parse(m.Query)
	if err != nil {
		return err
	}
	var parsed parser.Statement
	switch len(script) {
	case 0:
	case 1:
		parsed = script[0]
	default:
		return pgerr.New(pgerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}
	declared, err := c.parameterKinds(m.ParameterOIDs)
	if err != nil {
		return err
	}
	s, err := c.prepare(parsed, declared, true)
	if err != nil {
		return err
	}
	s.oids = parameterOIDs(s.prepared.Parameters, m.ParameterOIDs)
	if err := c.keep(m.Name, s); err != nil {
		return err
	}
	c.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *conn) bind(m *pgproto3.Bind) error {
	s, err := c.statementNamed(m.PreparedStatement)
	if err != nil {
		return err
	}
	if err := c.admit(s); err != nil {
		return err
	}
	c.closePortal("")
	if m.DestinationPortal != "" && c.isOpen(m.DestinationPortal) {
		return pgerr.New(pgerr.DuplicateCursor, "cursor %q already exists", m.DestinationPortal)
	}
	p := &portal{statement: s, formats: m.ResultFormatCodes, era: c.session.Era()}
	if p.args, err = arguments(m, s.prepared.Parameters, c.session.Zone()); err != nil {
		return err
	}
	if columns := len(s.prepared.Columns); s.prepared.ReturnsRows && !p.formats.fit(columns) {
		return violation("bind message has %d result formats but query has %d columns", len(p.formats), columns)
	}
	if err := p.formats.check(); err != nil {
		return err
	}
	c.portals[m.DestinationPortal] = p
	c.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) describe(m *pgproto3.Describe) error {
	switch m.ObjectType {
	case ofStatement:
		s, err := c.statementNamed(m.Name)
		if err != nil {
			return err
		}
		c.send(&pgproto3.ParameterDescription{ParameterOIDs: s.oids})
		c.describeRows(s, nil)
	case ofPortal:
		if c.portals[m.Name] == nil && c.describeCursor(m.Name) {
			return nil
		}
		p, err := c.portalNamed(m.Name)
		if err != nil {
			return err
		}
		c.describeRows(p.statement, p.formats)
	default:
		return violation("invalid DESCRIBE message subtype %d", m.ObjectType)
	}
	return nil
}

func (c *conn) describeRows(s *statement, f formats) {
	if s.prepared.ReturnsRows {
		c.queue(append(c.out, c.outputOf(s, f).description...))
	} else {
		c.send(&pgproto3.NoData{})
	}
}

func (c *conn) execute(m *pgproto3.Execute) error {
	p, err := c.portalNamed(m.Portal)
	if err != nil {
		return err
	}
	if err := c.admit(p.statement); err != nil {
		return err
	}
	c.sql = p.sql
	// The limit is signed, and anything but a positive one means all the rows.
	switch limit := int(int32(m.MaxRows)); {
	case p.node == nil:
		c.send(&pgproto3.EmptyQueryResponse{})
		return nil
	case p.broken && c.session.Status() != failed, p.started && !p.prepared.ReturnsRows:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "portal %q cannot be run", m.Portal)
	case p.started || limit > 0 && p.prepared.ReturnsRows:
		err = c.fetch(p, limit)
	default:
		err = c.runToEnd(p)
	}
	if err != nil {
		p.broken = true
		p.stop()
	}
	return err
}

func (c *conn) close(m *pgproto3.Close) error {
	switch m.ObjectType {
	case ofStatement:
		if c.session.Forget(m.Name); m.Name == "" {
			c.unnamed = nil
		}
	case ofPortal:
		c.closePortal(m.Name)
		c.session.CloseCursor(m.Name)
	default:
		return violation("invalid CLOSE message subtype %d", m.ObjectType)
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}
