package mysqlcdc

import (
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/millrace-db/millrace/connectors"
)

// table is a captured one, as of the last event.
type table struct {
	connectors.Captured
	// index is its position among those that are followed.
	index          int
	database, name string
	sameName       func(a, b string) bool
	inMariaDB      bool
	shape          shape
	readers        []reader
	// logged has what the log may call each column's type, or nil if anything.
	logged [][]byte
}

// define gives the table other columns, and says why they do not fit, or nothing.
func (t *table) define(d definition) (misfit string) {
	places, misfit := d.places(t.Captured)
	t.shape.definition, t.readers, t.logged = d, nil, nil
	for _, place := range places {
		t.readers = append(t.readers, newReader(d.Columns[place].dataType, place))
	}
	for _, c := range d.Columns {
		t.logged = append(t.logged, families[c.Type].logged)
	}
	return misfit
}

func (t *table) is(database, name string) bool {
	return t.sameName(name, t.name) && t.sameName(database, t.database)
}

func (t *table) isIn(e *replication.RowsEvent) bool {
	return t.is(string(e.Table.Schema), string(e.Table.Table))
}

// matches reports whether the log has the columns that it should.
func (t *table) matches(m *replication.TableMapEvent) bool {
	for i, logged := range m.ColumnType {
		if i >= len(t.logged) {
			// MariaDB adds a hidden hash for each unique key that is too long for an index.
			if !t.inMariaDB || logged != mysql.MYSQL_TYPE_LONGLONG {
				return false
			}
		} else if t.logged[i] != nil && !slices.Contains(t.logged[i], logged) {
			return false
		}
	}
	return len(m.ColumnType) >= len(t.logged)
}
