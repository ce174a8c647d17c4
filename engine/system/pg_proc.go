package system

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/external"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// systemProcedures returns the built-in functions that are listed.
func (s Subject) systemProcedures() []Procedure {
	isUnlisted := func(p Procedure) bool { return p.Schema() == s.unlisted }
	return slices.DeleteFunc(slices.Clone(builtinProcedures().all), isUnlisted)
}

func (s Subject) procedures() []Procedure {
	all := s.systemProcedures()
	for _, o := range s.objects(catalog.Function) {
		all = append(all, procedureOf(o))
	}
	return all
}

// parameter is an argument of a function or a named column of its result. Its mode is as in pg_proc.proargmodes.
type parameter struct {
	name, mode string
	kind       types.Kind
}

func (p parameter) isResult() bool { return p.mode == "o" || p.mode == "t" }

func (p Procedure) parameters() (all []parameter) {
	for i, kind := range p.Arguments {
		all = append(all, parameter{mode: choose(p.variadic && i == len(p.Arguments)-1, "v", "i"), kind: kind})
		if p.Object != nil {
			all[i].name = p.Object.Routine.Arguments[i].Name
		}
	}
	for _, c := range p.result {
		if c.Name != "" {
			all = append(all, parameter{c.Name, choose(p.Object != nil, "t", "o"), c.Type.Kind})
		}
	}
	return all
}

func (p Procedure) resultKind() types.Kind {
	if len(p.result) == 1 {
		return p.result[0].Type.Kind
	}
	return types.RecordKind
}

// declaration is the options of a function, in the terms of pg_proc.
type declaration struct {
	volatility, parallel       string
	source                     any
	cost, rows                 float32
	strict, definer, leakproof bool
	// hasBody says that the body is not quoted, and so there is no source.
	hasBody bool
}

var volatilityLetters = map[kernel.Volatility]string{kernel.Immutable: "i", kernel.Stable: "s", kernel.Volatile: "v"}

func (s Subject) declarationOf(p Procedure) declaration {
	rows := choose[float32](p.isSet, 1000, 0)
	if p.Object == nil {
		return declaration{volatility: volatilityLetters[p.volatility], parallel: "s", source: p.Name, cost: 1, rows: rows}
	}
	routine, err := s.printer(false).Routine(p.Object)
	return declaration{
		volatility: routine.Volatility[:1], parallel: routine.Parallel[:1], cost: numberOr(routine.Cost, 100),
		rows: numberOr(routine.Rows, rows), strict: p.Object.Routine.Strict, definer: p.Object.Routine.Definer,
		leakproof: routine.Leakproof, hasBody: !routine.Quoted,
		source: lazy(func() (any, error) { return choose(routine.Quoted, routine.Body, ""), err }),
	}
}

func numberOr(text string, otherwise float32) float32 {
	if number, err := strconv.ParseFloat(text, 32); err == nil {
		return float32(number)
	}
	return otherwise
}

var languageOIDs = map[string]OID{"sql": sqlLanguage, external.Wasm: wasmLanguage, external.Go: goLanguage}

func languageOf(f *catalog.Object) string {
	if f.Routine.Code == nil {
		return "sql"
	}
	return f.Routine.Code.Language
}

func procedureRows(s Subject) (rows []row) {
	for _, p := range s.procedures() {
		d := s.declarationOf(p)
		r := signatureRow(p).with(row{
			"oid": p.OID, "proname": p.Name, "pronamespace": p.Schema(), "proowner": catalog.FirstSuperuser,
			"prolang": internalLanguage, "procost": d.cost, "prorows": d.rows, "prokind": choose(p.aggregates, "a", "f"),
			"prosecdef": d.definer, "proleakproof": d.leakproof, "proisstrict": d.strict, "proretset": p.isSet,
			"provolatile": d.volatility, "proparallel": d.parallel, "prosrc": d.source,
		})
		if o := p.Object; o != nil {
			r["proowner"], r["prolang"], r["proacl"] = o.Owner, languageOIDs[languageOf(o)], s.aclOf(o)
			first := slices.IndexFunc(o.Routine.Arguments, func(a catalog.Argument) bool { return a.Optional })
			if first >= 0 {
				r["pronargdefaults"] = len(p.Arguments) - first
			}
			if d.hasBody {
				r["prosqlbody"] = fmt.Sprintf(queryNode, o.ID)
			}
		}
		rows = append(rows, r)
	}
	return rows
}

func signatureRow(p Procedure) row {
	var kinds []OID
	var modes, names []string
	for _, parameter := range p.parameters() {
		kinds = append(kinds, functions.DeclaredOID(parameter.kind))
		modes, names = append(modes, parameter.mode), append(names, parameter.name)
	}
	r := row{
		"pronargs": len(p.Arguments), "proargtypes": kinds[:len(p.Arguments)],
		"prorettype": functions.DeclaredOID(p.resultKind()),
	}
	if slices.ContainsFunc(modes, func(mode string) bool { return mode != "i" }) {
		r["proallargtypes"], r["proargmodes"] = kinds, modes
	}
	if slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		r["proargnames"] = names
	}
	if p.variadic {
		r["provariadic"] = kinds[len(p.Arguments)-1]
	}
	return r
}

func aggregateRows(s Subject) (rows []row) {
	all := slices.Clone(builtinProcedures().all)
	for _, o := range s.objects(catalog.Function) {
		all = append(all, procedureOf(o))
	}
	for _, p := range all {
		if p.aggregates {
			rows = append(rows, row{"aggfnoid": p.OID, "aggkind": "n", "aggfinalmodify": "r", "aggmfinalmodify": "r"})
		}
	}
	return rows
}
