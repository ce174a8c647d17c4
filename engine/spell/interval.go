package spell

import (
	"fmt"

	"github.com/millrace-db/millrace/sql/types"
)

// intervalFields names the masks in the upper half of an interval's modifier.
var intervalFields = map[int32]string{
	4: " year", 2: " month", 8: " day", 1024: " hour", 2048: " minute", 4096: " second", 6: " year to month",
	1032: " day to hour", 3080: " day to minute", 7176: " day to second", 3072: " hour to minute",
	7168: " hour to second", 6144: " minute to second",
}

func intervalType(t types.Type) string {
	const fullPrecision = 6
	return "interval" + intervalFields[t.Scale] + when(t.Precision != fullPrecision, fmt.Sprintf("(%d)", t.Precision))
}
