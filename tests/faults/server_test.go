package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"go.uber.org/goleak"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/wire"
)

// lifeVariable makes this program a server.
const lifeVariable = "MILLRACE_TEST_LIFE"

// life is one run of the server.
type life struct {
	Data    string
	Port    int
	Workers int
	Memory  int64
	Traps   []trap
	Detours []fault.Step
}

// serve runs a life, and returns the exit code.
func serve(encoded string) int {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	var l life
	err := json.Unmarshal([]byte(encoded), &l)
	if err == nil {
		err = l.serve()
	}
	if leak := goleak.Find(); leak != nil {
		slog.Error("goroutines have leaked", "which", leak)
	}
	if err != nil {
		slog.Error("the server has failed", "error", err)
		return 1
	}
	return 0
}

func (l life) serve() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	traps := lay(l.Traps, l.Detours)
	fault.Inject(traps.spring)
	e, err := engine.Open(engine.Options{
		Dir: l.Data, Workers: l.Workers, Memory: l.Memory, Logger: slog.Default(), FreeSpace: traps.freeSpace,
	})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", l.Port))
	if err == nil {
		slog.Info("listening for SQL clients", "address", listener.Addr())
		err = (&wire.Server{Engine: e, Logger: slog.Default()}).Serve(ctx, listener)
	}
	return errors.Join(err, e.Close())
}
