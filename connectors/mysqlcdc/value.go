package mysqlcdc

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/connectors"
)

// A table with no key finds a row by its values, so the snapshot and the log must agree to the byte. The snapshot
// therefore asks for values as the log has them, and one reader takes both.

// selected returns the expression that a snapshot asks for.
func (c column) selected() string {
	name := quote(c.Name)
	switch c.Type {
	case "bit", "enum", "set", "year":
		return "CAST(" + name + " AS UNSIGNED)"
	case "float", "double": // They would be rounded for display.
		return name + " * 1e0"
	case "decimal": // It would have the zeros of ZEROFILL.
		return name + " + 0"
	case "uuid", "inet6":
		return "CAST(" + name + " AS BINARY(16))"
	case "inet4":
		return "CAST(" + name + " AS BINARY(4))"
	}
	return name
}

// reader takes the values of one column, as the library gives them.
type reader struct {
	// place is the column's position in the rows that it is given.
	place   int
	integer func(int64) string
	bytes   func(string) string
	// floatBits is 32 or 64, and isDated says that the column may have the date that stands for none.
	floatBits int
	isDated   bool
}

func newReader(t dataType, place int) reader {
	r := reader{place: place, integer: t.integerReader(), bytes: t.bytesReader(), floatBits: 64}
	if t.Type == "float" {
		r.floatBits = 32
	}
	r.isDated = t.Type == "date" || t.Type == "datetime" || t.Type == "timestamp"
	return r
}

// read is not ok for what is no whole value, such as a change to part of a JSON document.
func (r *reader) read(value any) (_ connectors.Value, ok bool) {
	var text string
	switch v := value.(type) {
	case nil:
		return connectors.Value{Null: true}, true
	case int8:
		text = r.integer(int64(v))
	case int16:
		text = r.integer(int64(v))
	case int32:
		text = r.integer(int64(v))
	case int:
		text = r.integer(int64(v))
	case int64:
		text = r.integer(v)
	case uint64:
		text = r.integer(int64(v))
	case float32:
		text = strconv.FormatFloat(float64(v), 'g', -1, r.floatBits)
	case float64:
		text = strconv.FormatFloat(v, 'g', -1, r.floatBits)
	case string:
		text = r.bytes(v)
	case []byte:
		text = r.bytes(string(v))
	default:
		return connectors.Value{}, false
	}
	if r.isDated && strings.Trim(text, "0-:. +") == "" {
		return connectors.Value{Null: true}, true
	}
	return connectors.Value{Text: text}, true
}

func (t dataType) integerReader() func(int64) string {
	switch {
	case t.Type == "enum":
		return func(n int64) string {
			if n < 1 || n > int64(len(t.Labels)) {
				return "" // A lax sql_mode stores this for a value that is no label.
			}
			return t.Labels[n-1]
		}
	case t.Type == "set":
		return func(n int64) string {
			var members []string
			for i, label := range t.Labels {
				if n>>i&1 != 0 {
					members = append(members, label)
				}
			}
			return strings.Join(members, ",")
		}
	case t.Type == "bit":
		return func(n int64) string { return strconv.FormatUint(uint64(n), 10) }
	case t.Unsigned: // The log does not say so.
		mask := uint64(math.MaxUint64) >> (64 - families[t.Type].bits)
		return func(n int64) string { return strconv.FormatUint(uint64(n)&mask, 10) }
	}
	return func(n int64) string { return strconv.FormatInt(n, 10) }
}

func (t dataType) bytesReader() func(string) string {
	decode := decoderOf(t.Charset)
	switch {
	case t.Type == "timestamp":
		return func(text string) string { return text + "+00" }
	case t.Type == "json":
		return canonicalJSON
	case t.Type == "uuid":
		return func(bytes string) string {
			h := hex.EncodeToString(padded(bytes, 16))
			return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
		}
	case t.Type == "inet4":
		return func(bytes string) string { return netip.AddrFrom4([4]byte(padded(bytes, 4))).String() }
	case t.Type == "inet6":
		return func(bytes string) string { return netip.AddrFrom16([16]byte(padded(bytes, 16))).String() }
	case t.Type == "binary":
		return func(bytes string) string { return `\x` + hex.EncodeToString(padded(bytes, t.Length)) }
	case t.isBytes():
		return func(bytes string) string { return `\x` + hex.EncodeToString([]byte(bytes)) }
	case decode != nil:
		return decode
	}
	return func(text string) string { return text }
}

// padded puts back the zeros that the log trims from a value of fixed length.
func padded(bytes string, length int) []byte {
	return append([]byte(bytes), make([]byte, max(length-len(bytes), 0))...)
}

// canonicalJSON hides that the server and the library space and escape a document differently.
func canonicalJSON(text string) string {
	if text == "" {
		return "null" // A lax sql_mode stores this for NULL, where that is not allowed.
	}
	var document any
	var canonical strings.Builder
	in, out := json.NewDecoder(strings.NewReader(text)), json.NewEncoder(&canonical)
	in.UseNumber()
	out.SetEscapeHTML(false)
	if in.Decode(&document) != nil || out.Encode(document) != nil {
		return text
	}
	return strings.TrimSuffix(canonical.String(), "\n")
}
