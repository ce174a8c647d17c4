package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// disk watches the store's folder.
var disk = suite{name: "disk", title: "Disk", parts: []part{{"updates", diskUnderUpdates}}}

const (
	// A document is two bigints and a body that does not compress, so its bytes are a fair measure of live data.
	bodyBytes     = 484
	documentBytes = 16 + bodyBytes
	// Each pass updates every document, in statements that each take an even scattering of them.
	passes, statementsInPass = 12, 20

	// reclaimed is how near to its first size the folder must come after DROP, within reclaimTime.
	reclaimed   size = 64e6
	reclaimTime      = time.Minute
)

func diskUnderUpdates(t *trial) {
	data := t.folder()
	used := func() size { return diskUsed(data) }
	c := t.serve(data).Connect()
	empty, peak := used(), t.watchPeak(used)

	c.Must("CREATE TABLE document (id bigint PRIMARY KEY, version bigint, body bytea)",
		"CREATE MATERIALIZED VIEW versions AS SELECT version, count(*) FROM document GROUP BY version")
	const atOnce = 50_000
	documents, random := int(max(t.live/documentBytes, 1)), rand.NewChaCha8([32]byte{})
	for first := 0; first < documents; first += atOnce {
		c.Load("document", []string{"id", "version", "body"}, min(atOnce, documents-first), func(i int) []any {
			body := make([]byte, bodyBytes)
			_, _ = random.Read(body) // it never fails
			return []any{first + i, 0, body}
		})
	}
	start := time.Now()
	for i := range passes * statementsInPass {
		c.Must(fmt.Sprintf("UPDATE document SET version = version + 1 WHERE id %% %d = %d",
			statementsInPass, i%statementsInPass))
	}
	t.report.figure(fmt.Sprintf("rows updated, in %d passes over %v", passes, t.live),
		count(passes*documents).per(since(start)))
	c.Expect("SELECT * FROM versions", fmt.Sprint(passes, "|", documents))
	atMost(t, "peak disk", peak(), 3*t.live+512e6)

	start = time.Now()
	c.Must("DROP TABLE document CASCADE")
	for used() > empty+reclaimed && time.Since(start) < reclaimTime {
		t.sleep(100 * time.Millisecond)
	}
	atMost(t, fmt.Sprintf("disk, %v after DROP", since(start)), used(), empty+reclaimed)
}
