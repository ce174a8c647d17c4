package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
)

// draft is a transaction in the making: its statements, and the model after them.
type draft struct {
	model
	random     *rand.Rand
	output     string
	statements []string
}

func (d *draft) add(format string, args ...any) {
	d.statements = append(d.statements, fmt.Sprintf(format, args...))
}

// changes has each as often as it should be chosen.
var changes = []func(*draft){
	(*draft).upsert, (*draft).upsert, (*draft).upsert, (*draft).update, (*draft).update, (*draft).delete,
	(*draft).defineView, (*draft).defineView, (*draft).defineView, (*draft).defineView, (*draft).dropView,
	(*draft).createSink, (*draft).dropSink, (*draft).reindex, (*draft).reshape,
}

func (d *draft) someIDs() (from, to int) {
	from = d.random.IntN(accountIDs)
	return from, min(from+pick(d.random, []int{0, 5, 60, 300}), accountIDs)
}

// upsert pads its rows, so that they need blocks of their own.
func (d *draft) upsert() {
	from, to := d.someIDs()
	salt := 1 + d.random.IntN(50)
	d.add(`INSERT INTO account (id, grp, amount, pad)
		SELECT i, i * %[1]d %% 23, 1 + i * %[1]d %% 97, md5(i || 'a%[1]d') || md5(i || 'b%[1]d') FROM generate_series(%d, %d) i
		ON CONFLICT (id) DO UPDATE SET grp = excluded.grp, amount = excluded.amount, pad = excluded.pad`, salt, from, to)
	for id := from; id <= to; id++ {
		d.accounts[id] = account{id * salt % 23, 1 + id*salt%97}
	}
}

func (d *draft) update() {
	group := d.random.IntN(23)
	d.add("UPDATE account SET amount = amount + 1 WHERE grp = %d", group)
	for id, a := range d.accounts {
		if a.group == group {
			d.accounts[id] = account{group, a.amount + 1}
		}
	}
}

func (d *draft) delete() {
	from, to := d.someIDs()
	d.add("DELETE FROM account WHERE id BETWEEN %d AND %d", from, to)
	maps.DeleteFunc(d.accounts, func(id int, _ account) bool { return from <= id && id <= to })
}

func (d *draft) defineView() { d.define(d.random.IntN(maxViews)) }

func (d *draft) define(view int) {
	d.views[view] = newQuery(d.random, slices.DeleteFunc(d.numbers(), func(other int) bool { return other >= view }))
	d.add("CREATE OR REPLACE MATERIALIZED VIEW v%d (k, v) WITH (retain_history = '1 hour') AS %s", view, d.views[view].sql)
}

// dropView spares the first, which has the subscriber.
func (d *draft) dropView() {
	if view := pick(d.random, d.numbers()); view > 0 {
		d.add("DROP MATERIALIZED VIEW v%d CASCADE", view)
		d.drop(view)
	}
}

func (d *draft) createSink() {
	from := pick(d.random, append(d.numbers(), fromEvents))
	name, what, format := fmt.Sprint("s", d.random.Uint32()), fmt.Sprint("FROM v", from), "DEBEZIUM"
	if from == fromEvents {
		what, format = "AS SELECT id AS k, amount AS v FROM event", "PLAIN"
	}
	d.add("CREATE SINK %s %s WITH (connector = 'file', path = '%s', max_file_size = '20KB') FORMAT %s ENCODE JSON",
		name, what, filepath.Join(d.output, name), format)
	d.sinks[name] = from
}

func (d *draft) dropSink() {
	if len(d.sinks) > 3 {
		name := pick(d.random, slices.Sorted(maps.Keys(d.sinks)))
		d.add("DROP SINK %s", name)
		delete(d.sinks, name)
	}
}

func (d *draft) reindex() {
	d.add("DROP INDEX IF EXISTS by_group")
	d.add("CREATE INDEX by_group ON account (grp)")
}

func (d *draft) reshape() {
	if d.extra = !d.extra; d.extra {
		d.add("ALTER TABLE account ADD COLUMN extra int DEFAULT 7")
	} else {
		d.add("ALTER TABLE account DROP COLUMN extra")
	}
}
