package source

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
)

// presence has a byte for each field of a source, which says the most that is known of it. It is stored, or a restart
// would take a field that is merely rare for one that is misspelt.
type presence string

const (
	unexamined = iota
	absent
	present
)

// presenceIn returns what a piece shows of the wanted fields.
func presenceIn(rows connectors.Rows, wanted []bool) presence {
	if rows.Len == 0 || rows.Synthetic {
		return ""
	}
	p := make([]byte, len(wanted))
	for field := range p {
		if p[field] = unexamined; wanted[field] {
			p[field] = present
		}
	}
	for _, field := range rows.Absent {
		p[field] = absent
	}
	return presence(p)
}

// Observe notes which fields the records of a delivery have. Accept does so too.
func (f *Frontier) Observe(d *Delivery) {
	if d.fields == "" || d.fields == f.fields {
		return
	}
	both := []byte(d.fields)
	for field := range min(len(both), len(f.fields)) {
		both[field] = max(both[field], f.fields[field])
	}
	f.fields = presence(both)
}

// Absent returns the columns of a source that have been looked for in its records, and that none has had.
func (f Frontier) Absent(o *catalog.Object) (columns []int) {
	for column, place := range layOut(o, nil).places {
		if place < len(f.fields) && f.fields[place] == absent {
			columns = append(columns, column)
		}
	}
	return columns
}
