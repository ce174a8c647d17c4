package system

import (
	"github.com/millrace-db/millrace/catalog"
)

// index is an index or a primary key.
type index struct {
	Class
	catalog.Indexing
	on *catalog.Object
}

func (s Subject) indexOf(c Class) index {
	if c.PrimaryKey {
		return index{c, catalog.Indexing{Columns: c.Object.Layout.Key, Unique: true, Constraint: true}, c.Object}
	}
	return index{c, *c.Object.Indexing, s.Catalog.Whole(c.Object)}
}

func (s Subject) indexesOf(o *catalog.Object) (all []index) {
	if o.Kind == catalog.Table && o.KeyName != "" {
		all = append(all, s.indexOf(Class{o, true}))
	}
	for _, own := range s.Catalog.Indexes(o) {
		all = append(all, s.indexOf(Class{Object: own}))
	}
	return all
}

// The bits of pg_index.indoption.
const (
	descending = 1 << iota
	nullsFirst
)

func indexRows(s Subject, o *catalog.Object) (rows []row) {
	for _, x := range s.indexesOf(o) {
		var collations []OID
		var options []int16
		for place, position := range x.Columns {
			order := x.Object.Layout.Order(place)
			collations = append(collations, collationOf(o.Columns[position].Type.Kind))
			options = append(options, int16(choose(order.Descending, descending, 0)|choose(order.NullsFirst, nullsFirst, 0)))
		}
		rows = append(rows, row{
			"indexrelid": x.OID(), "indrelid": o.ID, "indnatts": len(x.Columns), "indnkeyatts": len(x.Columns),
			"indisunique": x.Unique, "indnullsnotdistinct": x.NullsEqual, "indisprimary": x.PrimaryKey, "indimmediate": true,
			"indisvalid": true, "indisready": true, "indislive": true, "indkey": attributeNumbers(x.Columns),
			"indcollation": collations, "indclass": make([]OID, len(x.Columns)), "indoption": options,
		})
	}
	return rows
}

func attributeNumbers(positions []int) []int16 {
	numbers := make([]int16, len(positions))
	for i, position := range positions {
		numbers[i] = AttributeNumber(position)
	}
	return numbers
}

func indexesRows(s Subject, o *catalog.Object) (rows []row) {
	for _, x := range s.indexesOf(o) {
		rows = append(rows, row{
			"schemaname": s.schemaOf(o), "tablename": o.Name, "indexname": x.Name(),
			"indexdef": lazy(func() (any, error) { return s.IndexDefinition(x.OID(), 0, false) }),
		})
	}
	return rows
}
