// Package eventtime feeds shuffled, late and duplicated events through every kind of window and join in time, while
// the built program is killed and started again with 1, 2 and 7 workers. After each round, every view and sink must
// equal a recomputation in plain Go over the events that were not late. It shares no code with the program.
//
// A longer run, or a failed seed again with only some of the queries:
//
//	go test ./tests/eventtime -seed 100 -seeds 40 -timeout 30m
//	go test ./tests/eventtime -seed 7 -seeds 1 -queries '^session'
package eventtime
