package main

import (
	"fmt"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// freshness times an INSERT that is durable, and visible in a join-and-aggregate view, when it returns.
var freshness = suite{name: "freshness", title: "Freshness", parts: []part{
	{"alone", freshAlone}, {"views", freshAmongViews}, {"source", freshBesideSource}, {"backfill", freshInBackfill},
}}

const (
	customers = 1000
	// breather is the pause between INSERTs beside other work. Without it, the many that fall between two stalls
	// would keep the stalls out of the 99th percentile.
	breather = 10 * time.Millisecond

	quietTarget, busyTarget seconds = 0.020, 0.250

	createOrders = "CREATE TABLE orders (id bigint PRIMARY KEY, customer bigint, amount bigint)"
)

// till is a client that places orders.
type till struct {
	*program.Client
	t      *trial
	placed int64
}

// openShop creates orders, and a view that joins them to customers and sums them.
func openShop(t *trial, s *program.Server) *till {
	c := s.Connect()
	c.Must(createOrders, "CREATE TABLE customer (id bigint PRIMARY KEY, region bigint)")
	fill(c, "customer", "n - 1, n % 20", customers)
	c.Must(`CREATE MATERIALIZED VIEW revenue AS SELECT region, count(*) AS orders, sum(amount)
		FROM orders JOIN customer ON customer.id = orders.customer GROUP BY region`)
	return &till{Client: c, t: t}
}

// place times one prepared INSERT after another until done has a value, which must be nil.
func (c *till) place(pause time.Duration, done <-chan error) (latencies []seconds) {
	_, err := c.Conn.Prepare(c.t.ctx, "place", "INSERT INTO orders VALUES ($1, $2, $3)")
	program.Check(c.t, err)
	for {
		c.placed++
		start := time.Now()
		_, err := c.Conn.Exec(c.t.ctx, "place", c.placed, c.placed%customers, c.placed%100)
		latencies = append(latencies, since(start))
		program.Check(c.t, err)
		select {
		case err := <-done:
			program.Check(c.t, err)
			return latencies
		default:
			time.Sleep(pause)
		}
	}
}

// sell is place, after which the view must have every order.
func (c *till) sell(pause time.Duration, done <-chan error) []seconds {
	latencies := c.place(pause, done)
	c.Expect("SELECT sum(orders) FROM revenue", program.Row(c.placed))
	return latencies
}

// timer returns a channel that is closed after -duration.
func (t *trial) timer() <-chan error {
	done := make(chan error)
	time.AfterFunc(t.duration, func() { close(done) })
	return done
}

func reportLatencies(t *trial, when string, latencies []seconds, target seconds) {
	t.report.figure(when+", p50", percentile(latencies, 50))
	atMost(t, when+", p99", percentile(latencies, 99), target)
	t.report.figure(fmt.Sprintf("%s, slowest of %d", when, len(latencies)), percentile(latencies, 100))
}

func freshAlone(t *trial) {
	ours := openShop(t, t.serve(t.folder())).sell(0, t.timer())
	reportLatencies(t, "INSERT into a view", ours, quietTarget)

	bare := &till{Client: program.Connect(t, t.postgres()), t: t}
	bare.Must(createOrders)
	theirs := bare.place(0, t.timer())
	t.report.figure("PostgreSQL's INSERT with no view, p50", percentile(theirs, 50))
	t.report.figure("PostgreSQL's INSERT with no view, p99", percentile(theirs, 99))
	atMost(t, "p50 over PostgreSQL's", ratio(percentile(ours, 50)/percentile(theirs, 50)), 5)
}

// freshAmongViews compares two new servers, since a second pass on one would meet a fuller table.
func freshAmongViews(t *trial) {
	const tables, viewsOfEach = 20, 10
	lone := t.serve(t.folder())
	without := openShop(t, lone).sell(0, t.timer())
	lone.Terminate()

	shop := openShop(t, t.serve(t.folder()))
	for i := range tables {
		table := fmt.Sprint("other", i)
		shop.Must("CREATE TABLE " + table + " (id bigint PRIMARY KEY, amount bigint)")
		fill(shop.Client, table, "n, n", 1000)
		for j := range viewsOfEach {
			shop.Must(fmt.Sprintf(`CREATE MATERIALIZED VIEW %[1]s_%[2]d AS
				SELECT id %% %[2]d, sum(amount) FROM %[1]s GROUP BY 1`, table, j+2))
		}
	}
	with := shop.sell(0, t.timer())
	reportLatencies(t, fmt.Sprintf("among %d other views", tables*viewsOfEach), with, 1.5*quietTarget)
	atMost(t, "p50 over that with no others", ratio(percentile(with, 50)/percentile(without, 50)), 1.5)
}

func freshBesideSource(t *trial) {
	const bidsInEvent = 0.92
	view := intoView(t, named("q17")[0])
	top := t.largeEvents.per(t.run(job{script: unpaced(t.largeEvents) + view}).elapsed)
	t.report.figure("top rate of a source into the view q17", top)

	shop := openShop(t, t.serve(t.folder()))
	shop.Must(generated(fmt.Sprintf("nexmark.min.event.gap.in.ns = %.0f", float64(time.Second)/float64(top/2))), view)
	const position = "SELECT position FROM mr_catalog.sources WHERE name = 'bid'"
	before, start := t.number(shop.Client, position), time.Now()
	latencies := shop.sell(breather, t.timer())
	bids := count(t.number(shop.Client, position) - before)
	t.report.figure("rate that it kept when set to half of that", bids.per(since(start))/bidsInEvent)
	reportLatencies(t, "beside that source", latencies, busyTarget)
}

func freshInBackfill(t *trial) {
	server := t.serve(t.folder())
	shop := openShop(t, server)
	fill(shop.Client, "orders", fmt.Sprintf("n, n %% %d, n %% 100", customers), t.backfillRows)
	shop.placed = int64(t.backfillRows)
	start := time.Now()
	latencies := shop.sell(breather, server.Connect().Start(`CREATE MATERIALIZED VIEW spending AS
		SELECT customer, count(*) AS orders, sum(amount) FROM orders GROUP BY customer`))
	t.report.figure(fmt.Sprintf("back-fill of a view of %v orders", t.backfillRows), since(start))
	shop.Expect("SELECT sum(orders) FROM spending", program.Row(shop.placed))
	reportLatencies(t, "during that back-fill", latencies, busyTarget)
}
