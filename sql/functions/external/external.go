// Package external turns a function whose code is not SQL into one that plans can call: an export of a WebAssembly
// module, or a Go function that the program has registered.
//
// A plan holds only a signature, which ends in a digest of the whole definition. So a plan that calls a replaced
// function differs from the one before, and one that calls a renamed function does not.
package external

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/wasm"
	"github.com/millrace-db/millrace/sql/types"
)

// The languages.
const (
	Wasm = "wasm"
	Go   = "go"
)

// The limits of a wasm function that names none.
const (
	DefaultMemory  = 64 << 20
	DefaultTimeout = time.Second
)

// Code is what a function runs. Its JSON is a stored format.
type Code struct {
	Language string `json:"language"`
	// Entry is the name that the module exports, or that the Go function is registered under.
	Entry      string            `json:"entry"`
	Aggregates bool              `json:"aggregates,omitempty"`
	Volatility kernel.Volatility `json:"volatility,omitempty"`
	Module     []byte            `json:"module,omitempty"`
	Memory     int64             `json:"memory,omitempty"`
	Timeout    time.Duration     `json:"timeout,omitempty"`

	// Linked is set by Link.
	*functions.Linked `json:"-"`
	module            *wasm.Module
}

// Head is how a function is called.
type Head struct {
	Args        []types.Kind
	Columns     []types.Column
	Set, Strict bool
}

// Link makes the function known to plans for as long as c is held. It runs and checks nothing, and so cannot keep a
// store from opening.
func (c *Code) Link(h Head) {
	var digest string
	if c.Language == Wasm {
		c.module = wasm.Load(c.Module)
		c.Module, digest = c.module.Binary, c.module.Digest
	}
	// The dot keeps the name apart from those that the planner knows.
	name := c.Language + "." + c.Entry
	signature, result := c.signature(name, digest, h), h.Columns[0].Type.Kind
	var l functions.Linked
	if c.Language == Go {
		l.Scalar = nativeScalar(c.Entry, h)
	} else {
		switch g := (&guest{Head: h, Function: c.export(), name: c.Entry, memory: c.Memory}); {
		case c.Aggregates:
			overload := aggregate.Together(g.folds, result, h.Args...)
			l.Aggregate = &functions.ResolvedAggregate{Overload: overload, Name: name, Signature: signature}
		case h.Set:
			overload := kernel.SetOverload{Args: h.Args, Columns: h.Columns, SeesNulls: !h.Strict, Bind: g.generator}
			l.Set = &functions.ResolvedSet{SetOverload: overload, Name: name, Signature: signature}
		default:
			l.Scalar = &functions.Resolved{Overload: kernel.Overload{Args: h.Args, Result: result, Bind: g.kernel}}
		}
	}
	if f := l.Scalar; f != nil {
		f.Name, f.Signature, f.Volatility, f.External = name, signature, c.Volatility, true
	}
	c.Linked = functions.Link(signature, &l)
}

func (c *Code) export() *wasm.Function {
	return c.module.Function(c.Entry, wasm.Limits{Memory: c.Memory, Timeout: c.Timeout})
}

// signature is a stored format.
func (c *Code) signature(name, module string, h Head) string {
	var args, columns []string
	for _, kind := range h.Args {
		args = append(args, kind.Name())
	}
	for _, column := range h.Columns {
		columns = append(columns, column.Name, column.Type.Kind.Name())
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %t %t %t %d %d %d",
		module, columns, h.Set, h.Strict, c.Aggregates, c.Volatility, c.Memory, c.Timeout))
	return fmt.Sprintf("%s(%s) %x", name, strings.Join(args, ","), sum[:16])
}

// Check fails unless linked code can be called.
func (c *Code) Check(ctx context.Context) error {
	if c.Language == Go {
		return c.Scalar.Available()
	}
	return c.export().Check(ctx)
}

// Carries reports whether values of a kind can be given to external code and taken from it. Those that need the
// catalog to be read cannot.
func Carries(kind types.Kind) bool {
	element, _ := kind.Element()
	return !element.IsDefined() && (element >= types.Bool && element <= types.TimetzKind || element == types.InetKind)
}
