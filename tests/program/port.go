package program

import (
	"fmt"
	"io"
	"net"
	"runtime"
	"syscall"
)

// The system gives the ports from 32768 up to whoever asks for any, and to outgoing connections.
const firstPort, lastPort = 21000, 32767

// ReservePort returns a TCP port on the loopback address that no other test is given until it is released, even while
// its server is down. The lock, which holds across processes, is the UDP port of the same number.
func ReservePort() (port int, lock io.Closer, err error) {
	// A child that was forked meanwhile would keep the trial listener open until its exec. On macOS the net package
	// takes this lock itself, and to take it twice can deadlock.
	if runtime.GOOS == "linux" {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	for port = firstPort; port <= lastPort; port++ {
		address := fmt.Sprint("127.0.0.1:", port)
		if lock, err = net.ListenPacket("udp", address); err != nil {
			continue
		}
		var free net.Listener
		if free, err = net.Listen("tcp", address); err == nil {
			return port, lock, free.Close()
		}
		lock.Close()
	}
	return 0, nil, err
}

// Port reserves one until the test's end.
func Port(t T) int {
	t.Helper()
	port, lock, err := ReservePort()
	Check(t, err)
	t.Cleanup(func() { lock.Close() })
	return port
}
