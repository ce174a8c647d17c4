package avro

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/millrace-db/millrace/connectors/format/schemas"
)

const (
	// maxDepth bounds the records, arrays and maps that lie within each other.
	maxDepth = 200
	// Nulls and records take no bytes, so a few bytes can stand for endless values. Each value therefore has a cost,
	// which is about its size as JSON, and input has an allowance in proportion to its length.
	valueCost        = 8
	baseAllowance    = 64 << 10
	allowancePerByte = 256
)

var (
	errTruncated  = errors.New("the record ends before its last field")
	errTooDeep    = fmt.Errorf("values are nested more than %d deep", maxDepth)
	errTooMany    = errors.New("the record has too many values for its length")
	errNullRecord = errors.New("the record is null")
	errVarint     = errors.New("an integer has more than 64 bits")
)

// cursor reads Avro's binary encoding without copying it. After an error it is at its end, and all its reads give zero.
//
// Whether a value is read or skipped, err comes out the same, so that the broken records do not depend on which columns
// are wanted. What only reading can find is a fault of that one value.
type cursor struct {
	place
	err error
	// bad says why the value being read has no place in SQL.
	bad error
	schemas.Scratch
	document []byte
}

// place is where a cursor stands. It moves by an index, since storing a shorter slice would take a write barrier.
type place struct {
	data          []byte
	at, allowance int
}

func (c *cursor) reset(data []byte) {
	c.place, c.err, c.bad = place{data, 0, baseAllowance + allowancePerByte*len(data)}, nil, nil
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.at, c.err = len(c.data), err
	}
}

// refuse notes an error, if there is one, in the value being read.
func (c *cursor) refuse(err error) {
	if err != nil && c.bad == nil {
		c.bad = err
	}
}

func (c *cursor) charge(cost int) {
	if c.allowance -= cost; c.allowance < 0 {
		c.fail(errTooMany)
	}
}

// end returns the error of a message that should have been read whole.
func (c *cursor) end() error {
	if left := len(c.data) - c.at; left > 0 {
		c.fail(fmt.Errorf("%d bytes follow the record, so it may have another schema", left))
	}
	return c.err
}

func (c *cursor) long() int64 {
	value, n := binary.Varint(c.data[c.at:])
	switch {
	case n > 0:
		c.at += n
		return value
	case n == 0:
		c.fail(errTruncated)
	default:
		c.fail(errVarint)
	}
	return 0
}

// take returns the next n bytes, or nil.
func (c *cursor) take(n int64) []byte {
	if uint64(n) > uint64(len(c.data)-c.at) {
		c.fail(errTruncated)
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

func (c *cursor) bytes() []byte { return c.take(c.long()) }

func (c *cursor) boolean() bool {
	b := c.take(1)
	if b != nil && b[0] > 1 {
		c.fail(fmt.Errorf("a boolean has the value %d", b[0]))
	}
	return b != nil && b[0] == 1
}

func (c *cursor) symbol(enum *node) string {
	i := c.long()
	if uint64(i) >= uint64(len(enum.symbols)) {
		c.fail(fmt.Errorf("an enum has no symbol %d", i))
		return ""
	}
	c.charge(len(enum.symbols[i]))
	return enum.symbols[i]
}

var nullNode = &node{class: nullClass}

// branch returns the type of the next value, which is n unless that is a union.
func (c *cursor) branch(n *node) *node {
	if n.class != unionClass {
		return n
	}
	i := c.long()
	if uint64(i) >= uint64(len(n.branches)) {
		c.fail(fmt.Errorf("a union has no branch %d", i))
		return nullNode
	}
	return n.branches[i]
}

// items yields once for each item of an array or a map, which the caller then reads.
func (c *cursor) items(yield func() bool) {
	for count := c.long(); count != 0; count = c.long() {
		if count < 0 {
			count = -count
			c.long() // the size of the block in bytes
		}
		for range uint64(count) {
			if c.charge(valueCost); c.err != nil || !yield() {
				return
			}
		}
	}
}

// skip passes over a value that lies within depth others.
func (c *cursor) skip(n *node, depth int) {
	switch n = c.branch(n); n.class {
	case booleanClass:
		c.boolean()
	case varintClass:
		c.long()
	case floatClass:
		c.take(4)
	case doubleClass:
		c.take(8)
	case bytesClass, stringClass:
		c.bytes()
	case fixedClass:
		c.take(int64(n.size))
	case enumClass:
		c.symbol(n)
	case arrayClass, mapClass, recordClass:
		c.skipWithin(n, depth+1)
	}
}

func (c *cursor) skipWithin(n *node, depth int) {
	if depth > maxDepth {
		c.fail(errTooDeep)
	}
	if n.class == recordClass {
		c.charge(n.cost)
		for i := 0; i < len(n.fields) && c.err == nil; i++ {
			c.skip(n.fields[i].node, depth)
		}
		return
	}
	for range c.items {
		if n.class == mapClass {
			c.bytes()
		}
		c.skip(n.items, depth)
	}
}

// span skips a value and returns its bytes.
func (c *cursor) span(n *node) []byte {
	start := c.at
	c.skip(n, 0)
	return c.data[start:c.at]
}
