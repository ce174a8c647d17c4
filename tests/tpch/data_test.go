package tpch

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	nations, suppliers, customers, parts, orders = 4, 24, 90, 120, 500
	suppliersOfPart, maxLines                    = 3, 7
)

// table generates the rows of one table. Every entity is a number, and its rows hold that in the key column.
type table struct {
	name, key string
	entities  int
	rows      func(g generator, n int) []string
}

var tables = []table{
	{"supplier", "s_suppkey", suppliers, func(g generator, n int) []string {
		return row(n, fmt.Sprintf("Supplier#%03d", n), g.pick("Elm St", "Oak Rd"), g.IntN(nations), g.phone(), g.money(9000)-900,
			g.pick("reliable", "prompt", "careful", "Customer files Complaints"))
	}},
	{"customer", "c_custkey", customers, func(g generator, n int) []string {
		return row(n, fmt.Sprintf("Customer#%03d", n), g.pick("Ash Ln", "Fir Ave"), g.IntN(nations), g.phone(), g.money(9000)-900,
			g.pick("BUILDING", "MACHINERY"), g.pick("new", "loyal"))
	}},
	{"part", "p_partkey", parts, func(g generator, n int) []string {
		return row(n, g.pick("forest ", "pale ")+g.pick("green", "blue"), g.pick("Maker#1", "Maker#2"), fmt.Sprint("Brand#", 1+g.IntN(3)),
			g.pick("PROMO ", "ECONOMY ")+g.pick("BRASS", "STEEL"), 1+g.IntN(4), g.pick("SM BOX", "MED BOX", "LG BOX"))
	}},
	{"partsupp", "ps_partkey", parts, func(g generator, n int) (rows []string) {
		for i := range suppliersOfPart {
			rows = append(rows, row(n, supplierOf(n, i), 1+g.IntN(60), 1+g.money(100))...)
		}
		return rows
	}},
	{"orders", "o_orderkey", orders, func(g generator, n int) []string {
		// A third of the customers never order.
		return row(n, g.IntN(customers*2/3), g.pick("F", "O"), g.money(400000), orderDate(n),
			g.pick("1-URGENT", "2-HIGH", "3-MEDIUM"), 0, g.pick("none", "as usual", "special packing requests"))
	}},
	{"lineitem", "l_orderkey", orders, func(g generator, n int) (rows []string) {
		for line := range 1 + g.IntN(maxLines) {
			part, shipped := g.IntN(parts), orderDate(n).AddDate(0, 0, 1+g.IntN(120))
			rows = append(rows, row(n, line, part, supplierOf(part, g.IntN(suppliersOfPart)), 1+g.IntN(50), 900+g.money(90000),
				float64(g.IntN(11))/100, float64(g.IntN(9))/100, g.pick("R", "A", "N"), g.pick("F", "O"),
				shipped, orderDate(n).AddDate(0, 0, 30+g.IntN(60)), shipped.AddDate(0, 0, 1+g.IntN(30)),
				g.pick("DELIVER IN PERSON", "NONE"), g.pick("AIR", "MAIL", "SHIP"))...)
		}
		return rows
	}},
}

func supplierOf(part, i int) int { return (part + i*7) % suppliers }

func orderDate(order int) time.Time { return time.Date(1994, 1, 1+order*37%1000, 0, 0, 0, 0, time.UTC) }

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }
func (g generator) money(most int) float64        { return float64(g.IntN(most*100)) / 100 }
func (g generator) phone() string {
	return fmt.Sprintf("%d-555-%04d", 10+g.IntN(nations), g.IntN(10000))
}

func row(values ...any) []string {
	literals := make([]string, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case time.Time:
			literals[i] = value.Format("'2006-01-02'")
		case float64:
			literals[i] = fmt.Sprintf("%.2f", value)
		default:
			literals[i] = fmt.Sprintf("'%v'", value)
		}
	}
	return []string{"(" + strings.Join(literals, ", ") + ")"}
}

// churn returns SQL that deletes about a share of the entities of each table, and inserts most of them anew.
func (g generator) churn(share float64) string {
	var sql strings.Builder
	for _, t := range tables {
		keys, rows := []string{"-1"}, []string{}
		for n := range t.entities {
			if g.Float64() >= share {
				continue
			}
			if keys = append(keys, fmt.Sprint(n)); g.IntN(8) > 0 {
				rows = append(rows, t.rows(g, n)...)
			}
		}
		fmt.Fprintf(&sql, "DELETE FROM %s WHERE %s IN (%s);\n", t.name, t.key, strings.Join(keys, ", "))
		if len(rows) > 0 {
			fmt.Fprintf(&sql, "INSERT INTO %s VALUES %s;\n", t.name, strings.Join(rows, ", "))
		}
	}
	return sql.String()
}
