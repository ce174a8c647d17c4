package system

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

const operatorCharacters = "+-*/<>=~!@#%^&|`?"

func operatorListRows(Subject) (rows []row) {
	for _, f := range functions.All() {
		if strings.Trim(f.Name, operatorCharacters) != "" {
			continue
		}
		for _, o := range f.Overloads {
			left, right := OID(0), functions.DeclaredOID(o.Args[len(o.Args)-1])
			if len(o.Args) > 1 {
				left = functions.DeclaredOID(o.Args[0])
			}
			rows = append(rows, row{
				"oid": builtinOID(fmt.Sprint(left, f.Name, right)), "oprname": f.Name, "oprnamespace": PGCatalogOID,
				"oprowner": catalog.FirstSuperuser, "oprkind": choose(left == 0, "l", "b"), "oprleft": left, "oprright": right,
				"oprresult": functions.DeclaredOID(o.Result),
			})
		}
	}
	return rows
}

var castContexts = []string{kernel.Implicit: "i", kernel.Assignment: "a", kernel.Explicit: "e"}

// castRows leaves out, as PostgreSQL does, the casts of arrays and those that only read or write text.
func castRows(Subject) (rows []row) {
	scalars := slices.DeleteFunc(builtinKinds(), types.Kind.IsArray)
	for _, from := range scalars {
		for _, to := range scalars {
			isTextual := (from.Category() == types.Text.Category()) != (to.Category() == types.Text.Category())
			for context, letter := range castContexts {
				if _, ok := functions.ResolveCast(from, to, kernel.Context(context)); ok && !isTextual {
					rows = append(rows, row{
						"oid": builtinOID(fmt.Sprint(from.OID(), "::", to.OID())), "castsource": from.OID(), "casttarget": to.OID(),
						"castcontext": letter, "castmethod": "f",
					})
					break
				}
			}
		}
	}
	return rows
}
