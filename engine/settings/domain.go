package settings

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// domain is the values that PostgreSQL takes for a parameter, of which Millrace may support fewer.
type domain struct {
	// kind is as pg_settings.vartype has it.
	kind, unit  string
	least, most int
	choices     []string
}

var (
	text         = domain{kind: "string"}
	boolean      = domain{kind: "bool"}
	milliseconds = domain{kind: "integer", unit: "ms", most: math.MaxInt32}
	seconds      = domain{kind: "integer", unit: "s", most: math.MaxInt32}
)

func integer(least, most int) domain { return domain{kind: "integer", least: least, most: most} }

func oneOf(choices ...string) domain { return domain{kind: "enum", choices: choices} }

// canonical checks a value against the domain, and then parses it.
func (p parameter) canonical(v *Values, value string) (string, error) {
	switch d := p.domain; {
	case d.kind == boolean.kind, slices.Contains(d.choices, "on") && !slices.Contains(d.choices, strings.ToLower(value)):
		on, err := types.ParseBool(value)
		if err != nil {
			return "", errInvalid
		}
		value = OnOff(on)
	case d.choices != nil:
		if value = strings.ToLower(value); !slices.Contains(d.choices, value) {
			return "", errInvalid
		}
	case d.kind == "integer" && d.unit == "":
		n, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || n < d.least || n > d.most {
			return "", errInvalid
		}
		value = strconv.Itoa(n)
	}
	return p.parse(v, value)
}

func (p parameter) refusal(value string, cause error) error {
	invalid := pgerr.New(pgerr.InvalidParameterValue, "invalid value for parameter %q: %q", p.name, value)
	switch {
	case pgerr.Is(cause, pgerr.FeatureNotSupported):
		return cause
	case p.domain.kind == boolean.kind:
		return pgerr.New(pgerr.InvalidParameterValue, "parameter %q requires a Boolean value", p.name)
	case p.domain.choices != nil:
		return invalid.Hintf("Available values: %s.", strings.Join(p.domain.choices, ", "))
	}
	return invalid
}
