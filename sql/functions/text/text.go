// Package text declares the functions and operators on strings, and the comparisons of booleans.
//
// Strings compare byte by byte, as in the C collation. Positions and lengths count characters, and letters
// change case by Unicode's one-to-one mappings, as they do in the C.UTF-8 locale.
package text

import (
	"slices"
	"unsafe"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Funcs lists the family.
var Funcs = slices.Concat(
	comparisonFuncs, concatFuncs, formatFuncs, likeFuncs, similarFuncs, regexpOperators, regexpFuncs, sliceFuncs,
	charFuncs, unicodeFuncs, editFuncs,
)

var textArray = types.ArrayOf(types.Text)

// maxLength is the most bytes that PostgreSQL lets a string have.
const maxLength = 1<<30 - 5

var errTooLong = pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large")

// view reads bytes as a string, which is good until they change.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
