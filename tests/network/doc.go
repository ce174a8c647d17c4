// Package network tests the built program's webhook tables, sockets and console sink.
package network
