package console

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metric is a column of a query, whose name is the metric's less the prefix. NULL gives no sample.
type metric struct{ name, expression, help string }

// family is the metrics of one system relation.
type family struct {
	from    string
	labels  []string
	metrics []metric
}

var families = []family{
	{from: "mr_catalog.status", metrics: []metric{
		{"ingested_rows_total", "rows_in", "Rows that have come from sources and writes."},
		{"commits_total", "commits", "Epochs committed."},
		{"commit_seconds_total", "commit_seconds", "Time spent writing epochs."},
		{"epoch", "epoch", "The last committed epoch."},
		{"cpu_seconds_total", "cpu_seconds", "Processor time of the server."},
		{"memory_bytes", "memory_bytes", "Memory that the server holds, without mapped files."},
		{"store_bytes", "store_bytes", "Size of all rows, state and logs."},
		{"sessions", "sessions", "Open sessions."},
		{"disk_full", "disk_full::int", "1 while there is no room for new rows."},
		{"start_time_seconds", "extract(epoch FROM started_at)", "When the server started."},
	}},
	{from: "mr_catalog.flow", labels: []string{"schema", "name", "kind"}, metrics: []metric{
		{"rows_in_total", "rows_in", "Changes that a relation has been given."},
		{"rows_out_total", "rows_out", "Changes that a relation has produced."},
		{"busy_seconds_total", "busy_seconds", "Time that a relation's tasks have worked."},
		{"back_pressure_seconds_total", "blocked_seconds", "Time that its inputs have waited for a relation."},
		{"source_lag", "lag", "What a source has yet to read, in its connector's unit."},
		{"watermark_seconds", "extract(epoch FROM watermark)", "A source's watermark, as Unix time."},
		{"state_bytes", "state_bytes", "Stored size of a relation's rows and state."},
		{"sink_backlog_bytes", "backlog_bytes", "What a sink has yet to deliver."},
		{"failing", "(state IN ('failing', 'failed', 'stopped'))::int", "1 while a relation is failing or has stopped."},
		{"paused", "(state = 'paused')::int", "1 while a relation is paused."},
	}},
	{from: "mr_catalog.rejected_counts", labels: []string{"relation", "reason"}, metrics: []metric{
		{"rejected_rows", "count", "Records rejected so far, or for the reason error, rows that fail now."},
	}},
	{from: "mr_catalog.jobs", labels: []string{"schema", "name"}, metrics: []metric{
		{"job_running", "(state = 'running')::int", "1 while a job runs."},
		{"job_failed", "(last_state IN ('failed', 'interrupted'))::int", "1 if the latest run of a job failed."},
	}},
}

// samples is a prometheus.Collector of values that have been read already.
type samples []prometheus.Metric

func (samples) Describe(chan<- *prometheus.Desc) {}

func (all samples) Collect(to chan<- prometheus.Metric) {
	for _, sample := range all {
		to <- sample
	}
}

func getMetrics(c *call) (any, error) {
	var all samples
	for _, f := range families {
		rows, err := c.ask(f.query())
		if err != nil {
			return nil, err
		}
		for _, m := range f.metrics {
			all = append(all, f.samples(m, rows)...)
		}
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(all)
	// Names from two schemas can be spelt alike, which is no reason to fail a scrape.
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).
		ServeHTTP(c.response, c.Request)
	return answered{}, nil
}

func (f family) query() string {
	columns := slices.Clone(f.labels)
	for _, m := range f.metrics {
		columns = append(columns, m.expression+" AS "+m.name)
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + f.from
}

func (f family) samples(m metric, rows []map[string]json.RawMessage) (all samples) {
	desc, kind := prometheus.NewDesc("millrace_"+m.name, m.help, f.labels, nil), prometheus.GaugeValue
	if strings.HasSuffix(m.name, "_total") {
		kind = prometheus.CounterValue
	}
	for _, row := range rows {
		value, err := strconv.ParseFloat(string(row[m.name]), 64)
		if err != nil {
			continue
		}
		labels := make([]string, len(f.labels))
		for i, label := range f.labels {
			_ = json.Unmarshal(row[label], &labels[i]) // it is text
		}
		all = append(all, prometheus.MustNewConstMetric(desc, kind, value, labels...))
	}
	return all
}
