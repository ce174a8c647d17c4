package system

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	sqlsystem "github.com/millrace-db/millrace/sql/functions/system"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// rowsIn counts what a table or view has committed, which reads it all.
func (s Subject) rowsIn(o *catalog.Object) lazy {
	return func() (any, error) {
		committed := s.Clock.Now()
		defer committed.Release()
		if !committed.Catalog.Has(o) {
			return nil, nil
		}
		count, err := relation.Count(s.Context, committed.Read(relation.Collection(o.ID, catalog.RowsSlot)), o)
		if pgerr.Is(err, pgerr.DataCorrupted) { // The catalog is where one looks for what is wrong.
			return nil, nil
		}
		return count, err
	}
}

// tableStatisticsRow leaves NULL what Millrace does not count.
func tableStatisticsRow(s Subject, o *catalog.Object) row {
	return row{"relid": o.ID, "schemaname": s.schemaOf(o), "relname": o.Name, "n_live_tup": s.rowsIn(o)}
}

func indexStatisticsRows(s Subject, o *catalog.Object) (rows []row) {
	for _, x := range s.indexesOf(o) {
		rows = append(rows, row{
			"relid": o.ID, "indexrelid": x.OID(), "schemaname": s.schemaOf(o), "relname": o.Name, "indexrelname": x.Name(),
		})
	}
	return rows
}

// RelationSize implements sqlsystem.Catalog. A primary key is its table's own order, and takes no space.
func (s Subject) RelationSize(oid OID, parts sqlsystem.Parts) (bytes int64, _ error) {
	c, ok := s.directory().Class(oid)
	if !ok {
		return 0, kernel.ErrNull
	}
	if c.PrimaryKey || c.Object.Kind == catalog.System {
		return 0, nil
	}
	committed := s.Clock.Now()
	defer committed.Release()
	rows := committed.SlotBytes(c.Object.ID, catalog.RowsSlot, catalog.RowsSlot+1)
	if parts&sqlsystem.Rows != 0 {
		bytes += rows
	}
	if parts&sqlsystem.State != 0 {
		bytes += committed.Bytes(c.Object.ID) - rows
	}
	if parts&sqlsystem.Indexes != 0 {
		for _, index := range s.Catalog.Indexes(c.Object) {
			bytes += committed.Bytes(index.ID)
		}
	}
	return bytes, nil
}

// DatabaseSize implements sqlsystem.Catalog.
func (s Subject) DatabaseSize(oid OID) (bytes int64, _ error) {
	database := s.directory().ObjectOfKind(oid, catalog.Database)
	if database == nil {
		return 0, kernel.ErrNull
	}
	if err := s.Actor.Need(database, catalog.Connect); err != nil && !s.Actor.ActsAs(catalog.ReadAllStats) {
		return 0, err
	}
	committed := s.Clock.Now()
	defer committed.Release()
	for _, o := range s.Catalog.Dependents(database) {
		bytes += committed.Bytes(o.ID)
	}
	return bytes, nil
}

// DatabaseNamed implements sqlsystem.Catalog.
func (s Subject) DatabaseNamed(name string) (OID, bool) {
	if o := s.Catalog.Find(catalog.Root, name); o != nil {
		return OIDOf(o), true
	}
	return 0, false
}
