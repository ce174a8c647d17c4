package main

import (
	"fmt"
	"time"
)

// restart kills a server that is busy and has much state.
var restart = suite{name: "restart", title: "Restart", parts: []part{{"kill", restartAfterKill}}}

func restartAfterKill(t *trial) {
	data := t.folder()
	server := t.serve(data)
	c := server.Connect()
	c.Must(generated("nexmark.min.event.gap.in.ns = 1"), intoView(t, named("q18")[0]))
	var state size
	for state < t.state {
		t.sleep(100 * time.Millisecond)
		state = size(t.number(c, "SELECT state_bytes FROM mr_catalog.views WHERE state = 'running'"))
	}
	server.Kill()

	start := time.Now()
	c = t.serve(data).Connect()
	t.number(c, "SELECT price FROM q18 LIMIT 1")
	atMost(t, fmt.Sprintf("first answer after kill -9 with %v of state", state), since(start), 3)
	c.Must("CREATE TABLE note (body text)", "INSERT INTO note VALUES ('back')")
	t.report.figure("first write", since(start))
}
