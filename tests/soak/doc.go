// Package soak keeps a server busy for a long time with 50 views, 100 clients and definitions that come and go, and
// checks that its memory, goroutines and disk stay level. The data is bounded, so whatever grows is a leak.
//
//	go test ./tests/soak -v -soak 30m -timeout 1h
package soak
