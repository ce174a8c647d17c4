// Package objects tests the file connector against a real S3 server. For more kills:
//
//	go test ./tests/objects -run Kills -kills 40
package objects
