package reconcile

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/parser"
)

// enum adds labels, each before the next one that the type has.
func (c change) enum() error {
	var had, wanted []string
	for _, member := range c.have.Enum.Members {
		had = append(had, member.Value.Label())
	}
	for _, label := range c.Node.(*pg.CreateEnumStmt).Vals {
		wanted = append(wanted, label.GetString_().GetSval())
	}
	isNew := func(label string) bool { return !slices.Contains(had, label) }
	if !slices.Equal(had, slices.DeleteFunc(slices.Clone(wanted), isNew)) {
		return c.cannot("it has labels that are not declared, or has them in another order").
			Hintf("Labels can be added anywhere. To rename one, use ALTER TYPE ... RENAME VALUE first.")
	}
	for i, label := range wanted {
		if !isNew(label) {
			continue
		}
		clause := "ADD VALUE " + parser.QuoteString(label)
		if later := slices.DeleteFunc(slices.Clone(wanted[i:]), isNew); len(later) > 0 {
			clause += " BEFORE " + parser.QuoteString(later[0])
		}
		if err := c.alter(clause, "add label %s", parser.QuoteString(label)); err != nil {
			return err
		}
	}
	return nil
}
