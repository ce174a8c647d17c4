// Package capture tests change capture, and the sink that writes a database, against real servers. For more kills:
//
//	go test ./tests/capture -run Kills -kills 20
package capture
