// Package differential tests the first promise: after every commit, a materialized view equals its query
// run from scratch, by Millrace and by PostgreSQL, whatever the workers, memory and restarts.
//
// Package sqlgen makes each scenario from a seed. A failure prints the seed and a shrunk SQL script.
//
//	go test ./tests/differential -seed 1000 -queries 5000
package differential
