package format

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// respeller appends a JSON value of Debezium's as plain JSON would have it. It appends nothing to let the value stand,
// as it does for any that is not spelt in the way that it knows.
type respeller func(dst, value []byte) ([]byte, error)

// PostgreSQL's infinite timestamps arrive as these numbers, whatever the unit.
const (
	jdbcInfinity         = 9223372036825200000
	jdbcNegativeInfinity = -9223372036832400000
)

// maxDecimalBytes is more than the digits of any numeric take.
const maxDecimalBytes = 64 << 10

var (
	errUnavailable = pgerr.New(pgerr.InvalidTextRepresentation, "it stands for a large value that did not change").
			Hintf("Set REPLICA IDENTITY FULL on the upstream table, or leave the column out of this one.")
	errUnscaled = pgerr.New(pgerr.InvalidTextRepresentation, "it looks like a decimal in base64, with no scale").
			Hintf("Set the Debezium connector's decimal.handling.mode to string, or send schemas with the events.")
	errClockUnit = pgerr.New(pgerr.InvalidDatetimeFormat, "a bare number has no unit of time").
			Hintf("Add the option epoch_unit: 'ms', 'us' or 'ns' since midnight. Or send schemas with the events.")
	errBase64      = pgerr.New(pgerr.InvalidTextRepresentation, "it is not base64")
	errHugeDecimal = pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
)

// Unavailable is sent for a value that PostgreSQL stores apart from its row, when an update leaves it alone.
const Unavailable = "__debezium_unavailable_value"

// placeholders holds its spellings, without spaces, for each type that can be so large.
var placeholders = func() map[string]bool {
	encoded := base64.StdEncoding.EncodeToString([]byte(Unavailable))
	hstore := fmt.Sprintf("{%[1]q:%[1]q}", Unavailable)
	return map[string]bool{
		`"` + Unavailable + `"`: true, `["` + Unavailable + `"]`: true,
		`"` + encoded + `"`: true, `["` + encoded + `"]`: true,
		hstore: true, strconv.Quote(hstore): true,
		strings.ReplaceAll(fmt.Sprintf("%d", []byte(Unavailable)), " ", ","): true,
		`["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]`:                           true, // the UUID named by it
	}
}()

func isUnavailable(value []byte) bool {
	const longest = 1 << 10 // of an indented array of its bytes
	if len(value) < len(Unavailable) || len(value) > longest {
		return false
	}
	if value[0] != '"' && bytes.ContainsAny(value, " \t") {
		value = bytes.Join(bytes.Fields(value), nil)
	}
	return placeholders[string(value)]
}

func wholeNumber(value []byte) (n int64, ok bool) {
	if value[0] != '-' && !isDigit(value[0]) {
		return 0, false
	}
	n, err := strconv.ParseInt(borrow(value), 10, 64)
	return n, err == nil
}

func appendQuoted[T interface{ AppendText([]byte) []byte }](dst []byte, value T, err error) ([]byte, error) {
	if err != nil {
		return dst, err
	}
	return append(value.AppendText(append(dst, '"')), '"'), nil
}

func respellDays(dst, value []byte) ([]byte, error) {
	days, ok := wholeNumber(value)
	if !ok {
		return dst, nil
	}
	date, err := types.DateAt(days)
	return appendQuoted(dst, date, err)
}

func respellInstant(unit time.Duration) respeller {
	return func(dst, value []byte) ([]byte, error) {
		switch n, ok := wholeNumber(value); {
		case !ok:
			return dst, nil
		case n == jdbcInfinity:
			return append(dst, `"infinity"`...), nil
		case n == jdbcNegativeInfinity:
			return append(dst, `"-infinity"`...), nil
		default:
			micros, ok := toMicros(n, unit)
			if !ok {
				return dst, types.ErrTimestampRange
			}
			t, err := types.Timestamp(micros).Checked()
			return appendQuoted(dst, t, err)
		}
	}
}

// respellDuration spells hours, minutes and seconds, which serve for both a time of day and an interval.
func respellDuration(unit time.Duration) respeller {
	return func(dst, value []byte) ([]byte, error) {
		n, ok := wholeNumber(value)
		if !ok {
			return dst, nil
		}
		micros, ok := toMicros(n, unit)
		if !ok {
			return dst, types.ErrIntervalRange
		}
		return appendQuoted(dst, types.Interval{Micros: micros}, nil)
	}
}

func refuseBareClock(dst, value []byte) ([]byte, error) {
	if _, ok := wholeNumber(value); ok {
		return dst, errClockUnit
	}
	return dst, nil
}

// toMicros rounds to the nearest microsecond, and reports whether that fits.
func toMicros(n int64, unit time.Duration) (int64, bool) {
	if unit == time.Nanosecond {
		return time.Duration(n).Round(time.Microsecond).Microseconds(), true
	}
	factor := unit.Microseconds()
	return n * factor, n*factor/factor == n
}

// appendBase64 appends the content of a JSON string in base64, where a slash may have been escaped.
func appendBase64(dst, value []byte) ([]byte, error) {
	text := value[1 : len(value)-1]
	if bytes.IndexByte(text, '\\') >= 0 {
		text = bytes.ReplaceAll(text, []byte(`\/`), []byte("/"))
	}
	decoded, err := base64.StdEncoding.AppendDecode(dst, text)
	if err != nil {
		return dst, errBase64
	}
	return decoded, nil
}

func respellBytes(dst, value []byte) ([]byte, error) {
	const hexPrefix = `"\\x`
	if value[0] != '"' || bytes.HasPrefix(value, []byte(hexPrefix)) {
		return dst, nil
	}
	var small [64]byte
	content, err := appendBase64(small[:0], value)
	if err != nil {
		return dst, err
	}
	return append(hex.AppendEncode(append(dst, hexPrefix...), content), '"'), nil
}

// respellDecimal reads digits in base64 of big-endian two's complement.
func respellDecimal(scale int) respeller {
	return func(dst, value []byte) ([]byte, error) { return appendDecimal(dst, value, scale) }
}

func appendDecimal(dst, value []byte, scale int) ([]byte, error) {
	if value[0] != '"' {
		return dst, nil
	}
	var small [32]byte
	digits, err := appendBase64(small[:0], value)
	switch {
	case err != nil || len(digits) == 0:
		return dst, errBase64
	case len(digits) > maxDecimalBytes:
		return dst, errHugeDecimal
	}
	start := len(dst)
	dst = strconv.AppendInt(append(appendSigned(dst, digits), 'e'), -int64(scale), 10)
	n, err := types.ParseNumeric(borrow(dst[start:]))
	if err != nil {
		return dst[:start], errHugeDecimal
	}
	return n.AppendText(dst[:start]), nil
}

// appendSigned spells an integer that is given in big-endian two's complement.
func appendSigned(dst, digits []byte) []byte {
	if len(digits) <= wordSize {
		n := int64(int8(digits[0]))
		for _, b := range digits[1:] {
			n = n<<8 | int64(b)
		}
		return strconv.AppendInt(dst, n, 10)
	}
	n := new(big.Int).SetBytes(digits)
	if int8(digits[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return n.Append(dst, 10)
}

// respellScaled reads a decimal that has its own scale, as in {"scale":2,"value":"MDk="}.
func respellScaled(dst, value []byte) ([]byte, error) {
	var scale, digits []byte
	eachMember(value, func(name, member []byte) {
		switch string(name) {
		case "scale":
			scale = member
		case "value":
			digits = member
		}
	})
	n, err := strconv.Atoi(borrow(scale))
	if err != nil || digits == nil {
		return dst, nil
	}
	return appendDecimal(dst, digits, n)
}

// respellUnscaled is for a number without a schema. It does not borrow the column's scale for a decimal in base64: if
// the upstream column had another, every value would be wrong by a power of ten.
func respellUnscaled(dst, value []byte) ([]byte, error) {
	switch value[0] {
	case '{':
		return respellScaled(dst, value)
	case '"':
		if _, err := types.ParseNumeric(borrow(value[1 : len(value)-1])); err == nil {
			break
		}
		if digits, _ := appendBase64(nil, value); len(digits) > 0 {
			return dst, errUnscaled
		}
	}
	return dst, nil
}

// respellDocument takes a document out of the string that holds it.
func respellDocument(dst, value []byte) ([]byte, error) {
	if value[0] != '"' {
		return dst, nil
	}
	longer, err := appendUnescaped(dst, value[1:len(value)-1])
	if err != nil || !jx.Valid(longer[len(dst):]) {
		return dst, nil //nolint:nilerr // the string is then the document, and its column judges it
	}
	return longer, nil
}

func respellElements(respell respeller) respeller {
	if respell == nil {
		return nil
	}
	return func(dst, value []byte) ([]byte, error) {
		if value[0] != '[' {
			return dst, nil
		}
		dst = append(dst, '[')
		err := jx.DecodeBytes(value).Arr(func(d *jx.Decoder) error {
			element, err := d.Raw()
			if err != nil {
				return err
			}
			start, text := len(dst), bytes.TrimSpace(element)
			if dst, err = respell(dst, text); len(dst) == start {
				dst = append(dst, text...)
			}
			dst = append(dst, ',')
			return err
		})
		return append(bytes.TrimSuffix(dst, []byte(",")), ']'), err
	}
}

// eachMember visits the members of a sound JSON value, if it is an object.
func eachMember(object []byte, visit func(name, value []byte)) {
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(object)
	_ = d.ObjBytes(func(d *jx.Decoder, name []byte) error { // an error says only that it is no object
		value, err := d.Raw()
		if err == nil {
			visit(name, bytes.TrimSpace(value))
		}
		return err
	})
}
