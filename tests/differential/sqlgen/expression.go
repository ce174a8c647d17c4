package sqlgen

import (
	"regexp"
	"slices"
	"strings"
)

// production is a family of ways to make an expression of some kinds. Its templates are SQL with holes:
//
//	{int4}    an expression of that kind
//	{T}       one of the kind being made
//	{X}, {Y}  one of an arbitrary kind, the same throughout the template, and one that compares with it
//	{same}    the previous expression again
//	{'X}      an untyped literal, of any of the kinds above
//	{a;b}     either text
type production struct {
	kinds     []kind
	templates []string
	// spelled results depend on how an argument prints, and fallible ones can raise a data exception.
	spelled, fallible bool
}

var hole = regexp.MustCompile(`\{[^{}]+\}`)

// expression returns an expression of the kind, with at most depth operations above any leaf.
func (g *generator) expression(s scope, k kind, depth int) string {
	if depth > 0 && g.subqueries > 0 && g.percent(12) {
		return g.subquery(s, k)
	}
	if depth == 0 || g.percent(30) && len(s.ofKind(k)) > 0 {
		return g.leaf(s, k)
	}
	return g.operation(s, k, depth)
}

// condition returns a boolean expression that is seldom constant.
func (g *generator) condition(s scope) string {
	if g.subqueries > 0 && g.percent(35) {
		return g.subquery(s, boolean)
	}
	if g.percent(50) {
		return g.expand(s, boolean, pick(g, comparisons...), 1)
	}
	return g.operation(s, boolean, g.between(1, 3))
}

func (g *generator) leaf(s scope, k kind) string {
	if matches := g.outer.ofKind(k); len(matches) > 0 && g.percent(20) {
		return pick(g, matches...).sql
	}
	if matches := s.ofKind(k); len(matches) > 0 && g.percent(85) {
		return pick(g, matches...).sql
	}
	return g.literal(k)
}

func (g *generator) operation(s scope, k kind, depth int) string {
	var templates, spelled []string
	for _, p := range grammar {
		if !slices.Contains(p.kinds, k) || p.spelled && g.traits.Respelled || p.fallible && !g.risky {
			continue
		}
		if p.fallible && g.percent(30) {
			g.traits.MayFail = true
			return g.expand(s, k, pick(g, p.templates...), depth)
		}
		if !p.fallible {
			templates = append(templates, p.templates...)
		}
		if p.spelled {
			spelled = append(spelled, p.templates...)
		}
	}
	template := pick(g, templates...)
	if slices.Contains(spelled, template) {
		// A subquery could choose among spellings.
		defer restore(&g.subqueries, 0)()
	}
	return g.expand(s, k, template, depth)
}

func (g *generator) expand(s scope, result kind, template string, depth int) string {
	x := g.kindIn(s)
	variables := map[string]kind{"T": result, "X": x, "Y": g.kindLike(x)}
	var previous string
	return "(" + hole.ReplaceAllStringFunc(template, func(match string) string {
		name, untyped := strings.CutPrefix(match[1:len(match)-1], "'")
		k, ok := variables[name]
		if !ok {
			k = kind(name)
		}
		switch {
		case strings.Contains(name, ";"):
			return pick(g, strings.Split(name, ";")...)
		case untyped:
			return g.quoted(k)
		case name != "same":
			previous = g.expression(s, k, depth-1)
		}
		return previous
	}) + ")"
}
