package physical

import (
	"encoding/json"
	"regexp"

	"github.com/millrace-db/millrace/catalog"
)

// castToEnum matches the signature of a cast to an enum type, or to an array of one, in an operator's stored form.
var castToEnum = regexp.MustCompile(`"cast\(\w+ as _?anyenum\)"`)

// ReadsLabelsOnce reports whether a plan casts text to enums only in rows that come straight from sources. No such row
// is retracted, so none is cast a second time.
func (n *Node) ReadsLabelsOnce(c *catalog.Catalog) bool {
	once, straight := true, map[*Node]bool{}
	n.Walk(func(n *Node) {
		switch op := n.Op.(type) {
		case *Scan:
			straight[n] = c.Object(op.Relation).Kind == catalog.Source
		case *Filter, *Project, *Union, *Exchange, *Share, *Hop:
			straight[n] = true
			for _, input := range n.Inputs {
				straight[n] = straight[n] && straight[input]
			}
		}
		settings, _ := json.Marshal(n.Op) // plain data always marshals
		once = once && (straight[n] || !castToEnum.Match(settings))
	})
	return once
}
