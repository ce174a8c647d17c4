package mysqlcdc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pingcap/tidb/pkg/parser/ast"
	tidb "github.com/pingcap/tidb/pkg/parser/mysql"
	tidbtypes "github.com/pingcap/tidb/pkg/parser/types"

	"github.com/millrace-db/millrace/sql/types"
)

type column struct {
	Name string `json:"name"`
	dataType
	Nullable bool `json:"nullable,omitempty"`
	// Virtual says that it is not stored, and so that its values in the log cannot be trusted.
	Virtual bool `json:"virtual,omitempty"`
	// Counts says that it has AUTO_INCREMENT.
	Counts bool `json:"counts,omitempty"`
}

// dataType has one form whether it came from the catalog or from DDL. It leaves out what changes no value.
type dataType struct {
	// Type is a name, such as varchar, or empty if that was not understood.
	Type string `json:"type"`
	// Length is that of a string, or a number's precision. Scale is the digits after the point.
	Length   int    `json:"length,omitempty"`
	Scale    int    `json:"scale,omitempty"`
	Unsigned bool   `json:"unsigned,omitempty"`
	Charset  string `json:"charset,omitempty"`
	// Labels are those of an enum or a set.
	Labels []string `json:"labels,omitempty"`
}

// parseType reads a type as the catalog spells it.
func parseType(spelled, charset string) dataType {
	alter, err := parseAlter("ADD c "+spelled, 0)
	if err != nil {
		return dataType{Type: spelled} // It is one that the parser lacks, such as uuid or point.
	}
	return typeOf(alter.Specs[0].NewColumns[0], charset)
}

// typeOf is given the character set to assume.
func typeOf(def *ast.ColumnDef, charset string) dataType {
	field, collation := def.Tp, def.Tp.GetCollate()
	for _, option := range def.Options {
		if option.Tp == ast.ColumnOptionCollate {
			collation = option.StrValue
		}
	}
	charset = cmp.Or(charsetOf(field.GetCharset()), charsetOf(collation), charset, "binary")
	t := dataType{Type: tidbtypes.TypeToStr(field.GetType(), charset)}
	length, scale := field.GetFlen(), field.GetDecimal()
	switch t.Type {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		t.Unsigned = tidb.HasUnsignedFlag(field.GetFlag())
	case "decimal":
		t.Length, t.Scale = cmp.Or(max(length, 0), 10), max(scale, 0)
	case "float", "double":
		if scale >= 0 {
			t.Length, t.Scale = length, scale
		}
	case "time", "datetime", "timestamp":
		t.Scale = max(scale, 0)
	case "bit", "binary", "varbinary":
		t.Length = max(length, -length) // It is -1 if none is given, which means 1.
	case "char", "varchar":
		t.Length, t.Charset = max(length, -length), charset
	case "tinytext", "text", "mediumtext", "longtext":
		t.Length, t.Charset = max(length, 0), charset
	case "enum", "set":
		t.Labels, t.Charset = field.GetElems(), charset
	}
	return t
}

// keeps reports whether every value of an earlier type is the same in this one.
func (t dataType) keeps(was dataType) bool {
	return t.Type == was.Type && t.Length == was.Length && t.Scale == was.Scale && t.Unsigned == was.Unsigned &&
		t.Charset == was.Charset && len(t.Labels) >= len(was.Labels) && slices.Equal(t.Labels[:len(was.Labels)], was.Labels)
}

// flaw says why a column's values cannot be read, or nothing.
func (t dataType) flaw() string {
	isWide := t.Charset == "utf8mb4" || t.Charset == "gb18030" || strings.HasPrefix(t.Charset, "utf16") ||
		t.Charset == "utf32"
	switch {
	case families[t.Type].logged == nil:
		return "its type is " + t.Type
	case isWide && strings.Contains(strings.Join(t.Labels, ""), "?"):
		return "a label has a ?, which the catalog also shows in place of a character such as an emoji"
	}
	return ""
}

// family is what the types of one name have in common.
type family struct {
	// logged lists what the log may call them.
	logged []byte
	// kind is ours for them, and unsigned that for an unsigned integer, which has so many bits.
	kind, unsigned types.Kind
	bits           int
}

var families = func() map[string]family {
	all := map[string]family{
		"tinyint":   {[]byte{mysql.MYSQL_TYPE_TINY}, types.Int2, types.Int2, 8},
		"smallint":  {[]byte{mysql.MYSQL_TYPE_SHORT}, types.Int2, types.Int4, 16},
		"mediumint": {[]byte{mysql.MYSQL_TYPE_INT24}, types.Int4, types.Int4, 24},
		"int":       {[]byte{mysql.MYSQL_TYPE_LONG}, types.Int4, types.Int8, 32},
		"bigint":    {[]byte{mysql.MYSQL_TYPE_LONGLONG}, types.Int8, types.NumericKind, 64},
	}
	add := func(names string, kind types.Kind, logged ...byte) {
		for name := range strings.FieldsSeq(names) {
			all[name] = family{logged: logged, kind: kind}
		}
	}
	add("decimal", types.NumericKind, mysql.MYSQL_TYPE_NEWDECIMAL)
	add("float", types.Float4, mysql.MYSQL_TYPE_FLOAT)
	add("double", types.Float8, mysql.MYSQL_TYPE_DOUBLE)
	add("bit", types.Int8, mysql.MYSQL_TYPE_BIT)
	add("year", types.Int2, mysql.MYSQL_TYPE_YEAR)
	add("date", types.DateKind, mysql.MYSQL_TYPE_DATE)
	add("time", types.IntervalKind, mysql.MYSQL_TYPE_TIME2, mysql.MYSQL_TYPE_TIME)
	add("datetime", types.TimestampKind, mysql.MYSQL_TYPE_DATETIME2, mysql.MYSQL_TYPE_DATETIME)
	add("timestamp", types.TimestamptzKind, mysql.MYSQL_TYPE_TIMESTAMP2, mysql.MYSQL_TYPE_TIMESTAMP)
	add("char", types.Varchar, mysql.MYSQL_TYPE_STRING)
	add("varchar", types.Varchar, mysql.MYSQL_TYPE_VARCHAR)
	add("tinytext text mediumtext longtext", types.Text, mysql.MYSQL_TYPE_BLOB)
	add("enum set inet4 inet6", types.Text, mysql.MYSQL_TYPE_STRING)
	add("uuid", types.UUIDKind, mysql.MYSQL_TYPE_STRING)
	add("json", types.JSONBKind, mysql.MYSQL_TYPE_JSON)
	add("binary", types.ByteaKind, mysql.MYSQL_TYPE_STRING)
	add("varbinary", types.ByteaKind, mysql.MYSQL_TYPE_VARCHAR)
	add("tinyblob blob mediumblob longblob", types.ByteaKind, mysql.MYSQL_TYPE_BLOB)
	add("vector", types.ByteaKind, mysql.MYSQL_TYPE_VECTOR, mysql.MYSQL_TYPE_VARCHAR)
	add("geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection geomcollection",
		types.ByteaKind, mysql.MYSQL_TYPE_GEOMETRY)
	return all
}()

// ourType returns one that holds all the values.
func (t dataType) ourType() types.Type {
	f := families[t.Type]
	switch {
	case f.logged == nil:
		return types.Text.Type()
	case t.Unsigned:
		return f.unsigned.Type()
	case t.Type == "bit" && t.Length == 1:
		return types.Bool.Type()
	case t.Type == "bit" && t.Length == 64:
		return types.NumericKind.Type()
	case t.isBytes():
		return types.ByteaKind.Type()
	case t.Type == "decimal", f.kind == types.Varchar && t.Length > 0:
		return types.Type{Kind: f.kind, Limited: true, Precision: int32(t.Length), Scale: int32(t.Scale)}
	}
	return f.kind.Type()
}

// isBytes is also true of text in a character set that cannot be read.
func (t dataType) isBytes() bool {
	return families[t.Type].kind == types.ByteaKind || t.Charset != "" && t.Labels == nil && decoderOf(t.Charset) == nil
}
