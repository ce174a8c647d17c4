package reconcile

import (
	"slices"

	"github.com/millrace-db/millrace/sql/parser"
)

// enum adds labels, each before the next one that the type has.
func (c change) enum() error {
	had, wanted := labelsOf(c.have), labelsOf(c.want)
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

func labelsOf(v version) (labels []string) {
	for _, member := range v.Enum.Members {
		labels = append(labels, member.Value.Label())
	}
	return labels
}
