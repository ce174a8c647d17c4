// Package differential tests the first promise: after every commit, a materialized view equals its query
// run from scratch, by Millrace and by PostgreSQL, whatever the workers, memory, batch size and restarts.
//
// Package sqlgen makes each scenario from a seed. A failure prints the seed and a shrunk SQL script.
//
// A long run is quicker with its stores in memory:
//
//	TMPDIR=/dev/shm go test ./tests/differential -run PostgreSQL -seed 1000 -queries 20000 -timeout 30m
package differential
