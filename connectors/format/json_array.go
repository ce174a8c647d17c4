package format

import "github.com/millrace-db/millrace/sql/types"

// appendArrayLiteral respells the sound JSON array at i as an array of SQL, and returns the offset after it. Each
// element is taken as it would be for a column of its kind. An inner array is another dimension, unless the
// elements are themselves documents.
func (c *column) appendArrayLiteral(i int, kind types.Kind, rank int) (end int, err error) {
	if rank > types.MaxRank {
		return 0, types.RankError(rank)
	}
	c.literal = append(c.literal, '{')
	for i = skipSpace(c.data, i+1); c.data[i] != ']'; i = skipSpace(c.data, i) {
		switch {
		case c.data[i] == ',':
			c.literal, i = append(c.literal, ','), i+1
		case c.data[i] == '[' && !isDocument(kind):
			i, err = c.appendArrayLiteral(i, kind, rank+1)
		default:
			i, err = c.appendElement(i, kind)
		}
		if err != nil {
			return 0, err
		}
	}
	c.literal = append(c.literal, '}')
	return i + 1, nil
}

func (c *column) appendElement(i int, kind types.Kind) (end int, _ error) {
	var element cell
	switch end = c.elements.scanValue(c.data, i, &element); {
	case end == invalid:
		return 0, errElement
	case element.form == null:
		c.literal = append(c.literal, "NULL"...)
		return end, nil
	}
	text, err := c.textForm(kind, &element)
	c.literal = append(c.literal, '"')
	for _, b := range []byte(text) {
		if b == '"' || b == '\\' {
			c.literal = append(c.literal, '\\')
		}
		c.literal = append(c.literal, b)
	}
	c.literal = append(c.literal, '"')
	return end, err
}
