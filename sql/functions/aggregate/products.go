package aggregate

import "github.com/millrace-db/millrace/sql/types"

// products sums products of two amounts exactly. A product needs two words, so each has a ledger: the sum
// is high × 2^64 + low.
type products struct{ high, low ledger }

func (p *products) add(group, unit int32, x, y, weight int64) {
	product := types.Product(x, y)
	low := int64(product.Lo)
	p.low.account(group, unit).add(low, weight)
	if high := product.Hi - low>>63; high != 0 {
		p.high.account(group, unit).add(high, weight)
	}
}

func (p *products) parts() []part { return []part{&p.high, &p.low} }

// part is the state of an Accumulator, or some of it.
type part interface {
	Resize(groups int)
	AppendState(dst []byte, group int32) []byte
	Merge(group int32, src []byte) []byte
	Bytes() int
}

// compound is a state that is made of several.
type compound []part

func (c compound) Resize(groups int) {
	for _, p := range c {
		p.Resize(groups)
	}
}

func (c compound) AppendState(dst []byte, group int32) []byte {
	for _, p := range c {
		dst = p.AppendState(dst, group)
	}
	return dst
}

func (c compound) Merge(group int32, src []byte) []byte {
	for _, p := range c {
		src = p.Merge(group, src)
	}
	return src
}

func (c compound) Bytes() (total int) {
	for _, p := range c {
		total += p.Bytes()
	}
	return total
}
