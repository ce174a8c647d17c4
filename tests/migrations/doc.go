// Package migrations runs goose and golang-migrate, unmodified, against the built program. The migrations in testdata
// build a pipeline from a source and a table, through materialized views, to sinks. A longer test of kills:
//
//	go test ./tests/migrations -run Killed -kills 200 -seed 7
package migrations
