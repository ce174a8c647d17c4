package main

import (
	"syscall"
	"testing"
)

func TestDemoOpensWithoutNotices(t *testing.T) {
	p := start(t, append([]string{"demo"}, anyPorts...)...)
	if first := p.await(`(NOTICE|WARN|listening)`); first != "listening" {
		t.Errorf("the demo opens with a %s", first)
	}
	p.stop(syscall.SIGINT, exitDone)
}
