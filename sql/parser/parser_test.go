package parser

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// TestScripts runs testdata. "parse" shows the statements of its input, and "each" of each of its lines.
// A location shows as the text that is found there. Run with -rewrite to regenerate.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "parse" {
				return describeScript(d.Input)
			}
			var out strings.Builder
			for sql := range strings.SplitSeq(d.Input, "\n") {
				out.WriteString(describeScript(sql))
			}
			return out.String()
		})
	})
}

func describeScript(sql string) string {
	statements, err := Parse(sql)
	if err != nil {
		e := pgerr.From(err)
		return fmt.Sprintf("%s %s %s\n", e.Code, e.Message, wordAt(sql, e.Position-1))
	}
	var out strings.Builder
	for _, s := range statements {
		if !strings.HasPrefix(sql[s.Offset:], s.Text) {
			out.WriteString("misplaced: ")
		}
		if len(statements) > 1 {
			fmt.Fprintf(&out, "%q: ", s.Text)
		}
		fmt.Fprintln(&out, describe(sql, reflect.ValueOf(s.Node)))
	}
	return out.String()
}

func wordAt(sql string, offset int) string {
	if offset < 0 {
		return "@nowhere"
	}
	rest := sql[offset:]
	return "@" + rest[:min(len(rest), max(1, span(rest, isAlphanumeric)))]
}

func describe(sql string, v reflect.Value) string {
	var parts []string
	switch node := v.Interface().(type) {
	case Name:
		return node.Text + wordAt(sql, int(node.Location))
	case *pg.RangeVar:
		return strings.TrimPrefix(node.Schemaname+"."+node.Relname, ".") + wordAt(sql, int(node.Location))
	case Option:
		if node.Text != "" && node.Object == nil {
			node.Text = ""
			v = reflect.ValueOf(node)
		}
	case *int32:
		return wordAt(sql, int(*node))
	case proto.Message:
		for _, location := range locations(node.ProtoReflect()) {
			parts = append(parts, wordAt(sql, location))
		}
		return fmt.Sprintf("%s%v%s", node.ProtoReflect().Descriptor().Name(), parts, styledJoins(sql, node))
	}
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Interface:
		return describe(sql, v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, describe(sql, v.Index(i)))
		}
		return fmt.Sprint(parts)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !value.IsZero() {
				parts = append(parts, field.Name+":"+describe(sql, value))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}

// styledJoins shows each join that is not plain, by the first word on its right.
func styledJoins(sql string, tree proto.Message) (out string) {
	_ = protorange.Options{Stable: true}.Range(tree.ProtoReflect(), func(path protopath.Values) error {
		if m, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			if join, _ := m.Interface().(*pg.JoinExpr); JoinStyleOf(join) != PlainJoin {
				style := map[JoinStyle]string{AsofJoin: " asof", LookupJoin: " lookup"}[JoinStyleOf(join)]
				out += style + wordAt(sql, slices.Min(locations(join.Rarg.ProtoReflect())))
			}
		}
		return nil
	}, nil) // the visitor returns no error
	return out
}

// locations lists a tree's locations in the order of its fields.
func locations(m protoreflect.Message) (found []int) {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		switch field := fields.Get(i); {
		case !m.Has(field):
		case field.Message() != nil && field.IsList():
			for j := range m.Get(field).List().Len() {
				found = append(found, locations(m.Get(field).List().Get(j).Message())...)
			}
		case field.Message() != nil:
			found = append(found, locations(m.Get(field).Message())...)
		case field.Name() == "location" && m.Get(field).Int() >= 0:
			found = append(found, int(m.Get(field).Int()))
		}
	}
	return found
}

func TestBadBytes(t *testing.T) {
	for _, sql := range []string{"SELECT '\xff'", "SELECT 1\x00; DROP TABLE t", `SELECT E'\xff'`} {
		if _, err := Parse(sql); !pgerr.Is(err, pgerr.CharacterNotInRepertoire) {
			t.Errorf("Parse(%q): %v", sql, err)
		}
	}
}

func TestDepth(t *testing.T) {
	// Each is a head, a part to repeat, a middle and a second part to repeat.
	shapes := [][4]string{
		{"SELECT 1", "+1"},
		{"SELECT 1", "::int"},
		{"SELECT 1", " ISNULL"},
		{"SELECT a", " AT TIME ZONE b"},
		{"SELECT a", " COLLATE c"},
		{"SELECT a", " OPERATOR(+) b"},
		{"SELECT a", " IN (1, 2)"},
		{"SELECT a", " + t.and + t.or + t.when"},
		{"SELECT a", " BETWEEN 1 AND 2 IS NULL"},
		{"SELECT a", " + CASE WHEN a AND b THEN t.end END"},
		{"SELECT a", " + ARRAY[1, 2]"},
		{"SELECT 1", " UNION SELECT 1, 2 WHERE a AND b"},
		{"SELECT 1", " UNION SELECT 1 case UNION SELECT 1 end"},
		{"SELECT FROM t", " JOIN t ON a AND b"},
		{"SELECT ", "NOT ", "a"},
		{"SELECT ", "- ", "a"},
		{"SELECT ", "(", "1", ")"},
		{"SELECT ", "f(1, ", "1", ")"},
		{"SELECT ", "(SELECT ", "1", ")"},
		{"SELECT ", "(a OR b AND ", "c", ")"},
		{"SELECT ARRAY", "[", "1", "]"},
		{"SELECT ", "CASE WHEN a THEN ", "1", " END"},
		{"", "WITH w AS (", "SELECT 1", ") SELECT 1"},
		{"", "CREATE FUNCTION f() BEGIN ATOMIC SELECT 1; ", "", "END;"},
		{"CREATE SINK s AS SELECT 1", "+1"},
	}
	for _, s := range shapes {
		build := func(n int) string { return s[0] + strings.Repeat(s[1], n) + s[2] + strings.Repeat(s[3], n) }
		if _, err := Parse(build(300)); err != nil {
			t.Errorf("%q, shallow: %v", s, err)
		}
		for _, n := range []int{maxDepth/3 - 5, maxDepth/2 - 5, maxDepth - 5} {
			if _, err := Parse(build(n)); err != nil && !pgerr.Is(err, pgerr.StatementTooComplex) {
				t.Errorf("%q, %d times: %v", s, n, err)
			}
		}
		if _, err := Parse(build(3 * maxDepth)); !pgerr.Is(err, pgerr.StatementTooComplex) {
			t.Errorf("%q, deep: %v", s, err)
		}
	}
}

func TestLongButFlat(t *testing.T) {
	for _, sql := range []string{
		"INSERT INTO t VALUES (-1)" + strings.Repeat(",(-1)", 100_000),
		"SELECT a IN (1" + strings.Repeat(", 1::int", 10_000) + ")",
		"SELECT a" + strings.Repeat(" OR a = 1 AND NOT b BETWEEN 1 AND 2", 3000),
		"SELECT CASE" + strings.Repeat(" WHEN a = 1 THEN -b", 3000) + " END",
		strings.Repeat("SELECT 1+1 UNION SELECT 2; DROP SINK s;", 3000),
	} {
		if _, err := Parse(sql); err != nil {
			t.Errorf("%.40s: %v", sql, err)
		}
	}
}

func TestScrambledStatementsFailCleanly(t *testing.T) {
	statements := []string{
		"CREATE SOURCE s ( a int NOT NULL , b AS a + 1 , WATERMARK FOR a AS a ) INCLUDE k WITH ( a . b = - 1 )",
		"EXPLAIN ( FORMAT JSON ) CREATE SINK s AS SELECT 'é' WITH ( a = U&'x' UESCAPE '!' ) FORMAT PLAIN ENCODE CSV",
		"CREATE MATERIALIZED VIEW IF NOT EXISTS p . v ( a ) AS ( SELECT 1 ) WITH NO DATA ; SHOW CREATE TABLE t",
		"CREATE TABLE t ( a int [ ] ) WITH ( a = 1 ) ; DROP TABLE IF EXISTS a , b CASCADE",
		"CREATE SINK s AS SELECT FROM a ASOF LEFT JOIN b FOR SYSTEM_TIME AS OF PROCTIME ( ) ON x EMIT ON WINDOW CLOSE",
	}
	vocabulary := strings.Fields(strings.Join(statements, " "))
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		words := strings.Fields(statements[random.IntN(len(statements))])
		for range random.IntN(3) {
			words[random.IntN(len(words))] = vocabulary[random.IntN(len(vocabulary))]
		}
		sql := strings.Join(words[:1+random.IntN(len(words))], " ")
		if _, err := Parse(sql); err != nil {
			if e := pgerr.From(err); e.Code == pgerr.InternalError || e.Position < 1 || e.Position > len(sql)+1 {
				t.Fatalf("%s: %#v", sql, e)
			}
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		if _, err := Parse("SELECT a, created_at FROM t WHERE id = $1"); err != nil {
			b.Fatal(err)
		}
	}
}
