package spell

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/millrace-db/millrace/sql/functions/external"
	"github.com/millrace-db/millrace/sql/parser"
)

// codeClauses returns what says where a function's code is. A module that came from a file is given in full too, so
// that a dump needs nothing beside it.
func codeClauses(code *external.Code) string {
	text := "AS " + parser.QuoteString(code.Entry)
	if code.Language != external.Wasm {
		return text
	}
	var limits []string
	if code.Memory != external.DefaultMemory {
		limits = append(limits, fmt.Sprintf("memory_limit = '%d'", code.Memory))
	}
	if code.Timeout != external.DefaultTimeout {
		limits = append(limits, fmt.Sprintf("timeout = '%d microseconds'", code.Timeout.Microseconds()))
	}
	return text + " USING BASE64 '" + base64.StdEncoding.EncodeToString(code.Module) + "'" +
		when(limits != nil, "\n WITH ("+strings.Join(limits, ", ")+")")
}
