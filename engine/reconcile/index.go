package reconcile

import (
	"reflect"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
)

func (c change) index() error {
	if sameIndex(c.have.Object, c.want.Object) {
		return nil
	}
	return c.recreate(c.declaration, c.have.Object, "its definition differs")
}

func sameIndex(a, b *catalog.Object) bool {
	for place := range a.Indexing.Columns {
		if a.Layout.Order(place) != b.Layout.Order(place) {
			return false
		}
	}
	return slices.Equal(a.Inputs, b.Inputs) && reflect.DeepEqual(a.Indexing, b.Indexing)
}

// claimUnnamedIndex takes any index that is as declared, and that no other declaration has.
func (r *reconciler) claimUnnamedIndex(d *declaration) error {
	undo := r.mark()
	if err := r.take(d, d.Text, Create, ""); err != nil {
		return err
	}
	relation, err := r.Relation(d.Node.(*pg.IndexStmt).Relation)
	if err != nil {
		return err
	}
	indexes := r.Catalog().Indexes(relation)
	index := indexes[len(indexes)-1]
	for _, old := range indexes[:len(indexes)-1] {
		if sameIndex(old, index) && r.declarationOf(old) == nil {
			index = old
			undo()
			break
		}
	}
	r.claimed[index.ID] = d
	return nil
}
