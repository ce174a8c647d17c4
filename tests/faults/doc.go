// Package faults runs random transactions, definitions, sources, sinks and a subscription against a model, while the
// server fails, panics, runs out of disk or is killed at the steps that package fault marks.
//
// The server is this test program, run again as a child, so that a kill is a real one. A seed fixes what is done and
// which faults are laid, though not how they interleave. A longer run, and one seed again:
//
//	go test ./tests/faults -seeds 2000 -parallel 6 -timeout 1h
//	go test ./tests/faults -first 1234 -seeds 1 -count 20
package faults
