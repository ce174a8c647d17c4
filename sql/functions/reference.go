package functions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/functions/enum"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

const referenceOpening = `# Functions and operators

Each function gives PostgreSQL 15's answer, and overloads are chosen by PostgreSQL's rules: a smaller number
widens, varchar passes as text, and a quoted literal takes the type that the call needs. A NULL argument gives
NULL unless the description says otherwise. The examples run as tests, in UTC, after
` + "`" + enum.ExampleType + "`" + `.

This page is generated from the declarations by ` + "`go test ./sql/functions -rewrite`.\n"

var volatilityNotes = map[kernel.Volatility]string{
	kernel.Stable:   " Depends on the session or the transaction.",
	kernel.Volatile: " Can differ from call to call.",
}

// Reference returns docs/functions.md.
func Reference() string {
	page := []byte(referenceOpening)
	for _, family := range families {
		page = appendHeading(page, family.title, "name", "types", "description", "examples")
		for _, f := range family.funcs {
			page = appendFunc(page, f)
		}
		for _, f := range family.sets {
			page = appendSet(page, f)
		}
	}
	page = appendHeading(page, "Aggregates", "name", "types", "description")
	for _, f := range aggregate.Funcs {
		var forms []string
		for _, overload := range f.Overloads {
			forms = append(forms, form(parameters{kinds: overload.Args}, overload.Result))
		}
		page = appendRow(page, code(f.Name), strings.Join(forms, "<br>"), f.Doc)
	}
	return string(page)
}

func appendFunc(page []byte, f kernel.Func) []byte {
	var forms []string
	for _, overload := range f.Overloads {
		forms = append(forms, form(parameters{kinds: overload.Args, variadic: overload.Variadic}, overload.Result))
	}
	return appendEntry(page, f.Name, forms, f.Doc+volatilityNotes[f.Volatility], f.Examples)
}

func appendSet(page []byte, f kernel.SetFunc) []byte {
	var forms []string
	for _, overload := range f.Overloads {
		var columns []string
		for _, column := range overload.Columns {
			columns = append(columns, strings.TrimSpace(column.Name+" "+declaredName(column.Type.Kind)))
		}
		args := parameters{kinds: overload.Args}.list(", ")
		forms = append(forms, fmt.Sprintf("(%s) → rows of %s", args, strings.Join(columns, ", ")))
	}
	return appendEntry(page, f.Name, forms, f.Doc, f.Examples)
}

func appendEntry(page []byte, name string, forms []string, doc string, examples []kernel.Example) []byte {
	var shown []string
	for _, example := range examples {
		shown = append(shown, code(example.SQL)+" → "+code(example.Result))
	}
	return appendRow(page, code(name), strings.Join(forms, "<br>"), doc, strings.Join(shown, "<br>"))
}

func form(p parameters, result types.Kind) string {
	return fmt.Sprintf("(%s) → %s", p.list(", "), declaredName(result))
}

func code(s string) string { return "`" + s + "`" }

func appendHeading(page []byte, title string, columns ...string) []byte {
	page = appendRow(fmt.Appendf(page, "\n## %s\n\n", title), columns...)
	return appendRow(page, slices.Repeat([]string{"---"}, len(columns))...)
}

func appendRow(page []byte, cells ...string) []byte {
	for _, cell := range cells {
		page = fmt.Appendf(page, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	return append(page, "|\n"...)
}
