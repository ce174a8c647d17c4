package differential

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace-db/millrace/tests/differential/sqlgen"
)

// SQLSTATEs, or their classes.
const (
	dataException        = "22"
	cardinalityViolation = "21000"
	uniqueViolation      = "23505"
	inFailedTransaction  = "25P02"
	internalError        = "XX000"
)

// answer is what a database replies to a statement.
type answer struct {
	types []uint32
	rows  [][][]byte
	tag   string
	err   error
}

func (a answer) failedWith(code string) bool {
	var e *pgconn.PgError
	return errors.As(a.err, &e) && strings.HasPrefix(e.Code, code)
}

func (a answer) outcome() string {
	if a.err != nil {
		return a.err.Error()
	}
	return a.tag
}

// difference describes how two answers to a query disagree, or is empty.
func difference(got, want answer, traits sqlgen.Traits, ordered bool) string {
	if got.err != nil || want.err != nil {
		explained := func(a answer) bool {
			return a.err == nil || a.failedWith(dataException) || a.failedWith(cardinalityViolation)
		}
		if explained(got) && explained(want) && (traits.MayFail || traits.Fails && got.outcome() == want.outcome()) {
			return ""
		}
		return fmt.Sprintf("got:  %s\nwant: %s", got.outcome(), want.outcome())
	}
	if !slices.Equal(got.types, want.types) {
		return fmt.Sprintf("got types %d, want %d", got.types, want.types)
	}
	gotRows, wantRows := got.lines(traits.Respelled), want.lines(traits.Respelled)
	if !ordered {
		slices.Sort(gotRows)
		slices.Sort(wantRows)
	}
	if slices.Equal(gotRows, wantRows) {
		return ""
	}
	for len(gotRows) > 0 && len(wantRows) > 0 && gotRows[0] == wantRows[0] {
		gotRows, wantRows = gotRows[1:], wantRows[1:]
	}
	return fmt.Sprintf("got %d rows, want %d; from the first that differs:\ngot:  %.400s\nwant: %.400s",
		len(got.rows), len(want.rows), strings.Join(gotRows, " "), strings.Join(wantRows, " "))
}

func (a answer) lines(respelled bool) []string {
	lines := make([]string, len(a.rows))
	for i, row := range a.rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			switch {
			case cell == nil:
				cells[j] = "NULL"
			case respelled:
				cells[j] = canonical(a.types[j], string(cell))
			default:
				cells[j] = string(cell)
			}
		}
		lines[i] = "(" + strings.Join(cells, "|") + ")"
	}
	return lines
}

// canonical gives equal values one spelling, and drops the digits in which float aggregates may differ.
// What it cannot read stays as it is.
func canonical(oid uint32, value string) string {
	switch oid {
	case pgtype.NumericOID:
		if strings.Contains(value, ".") {
			return strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
		}
	case pgtype.Float4OID, pgtype.Float8OID:
		if f, err := strconv.ParseFloat(value, 64); err == nil {
			return strconv.FormatFloat(f+0, 'g', 13, 64) // −0 + 0 is 0
		}
	case pgtype.IntervalOID:
		var i pgtype.Interval
		if i.Scan(value) == nil {
			return fmt.Sprint((int64(i.Months)*30+int64(i.Days))*86400e6+i.Microseconds, "µs")
		}
	case pgtype.BPCharOID:
		return strings.TrimRight(value, " ")
	case pgtype.JSONBOID:
		var document any
		if json.Unmarshal([]byte(value), &document) == nil {
			return fmt.Sprintf("%#v", document)
		}
	}
	return value
}
