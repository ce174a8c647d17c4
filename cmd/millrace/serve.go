package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/millrace-db/millrace/console"
	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/wire"
)

func serveCommand(std streams) *cobra.Command {
	command := &cobra.Command{Use: "serve", Short: "Run the database", Args: cobra.NoArgs}
	flags := command.Flags()
	s := newServer(flags, std)
	addFlag(flags, &s.Dir, parseFolder, "data", "./millrace-data", "keep the store in `DIR`")
	s.addClockFlag(flags)
	s.addKeyFlag(flags)
	initFile := flags.String("init", "", "run the SQL in `FILE` at each start, before serving clients")
	vars := addVariablesFlag(flags)
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if *initFile != "" {
			if s.scripts, err = s.runner.load(command.Context(), []string{*initFile}, vars); err != nil {
				return err
			}
		}
		return s.serve(command.Context())
	}
	return command
}

// parseFolder refuses an empty name, such as an unset shell variable, which would make the store temporary.
func parseFolder(text string) (string, error) {
	if text == "" {
		return "", errors.New("name a folder")
	}
	return text, nil
}

// server is what serve and demo have in common.
type server struct {
	store
	sqlAddress, httpAddress *net.TCPAddr
	httpFlag                *pflag.Flag
	// runner runs the scripts before any client is served. Then announce, if there is one, is called.
	runner   *runner
	scripts  []script
	announce func(*net.TCPAddr)
	ready    atomic.Bool
}

func newServer(flags *pflag.FlagSet, std streams) *server {
	s := &server{runner: newRunner(std)}
	s.Logger = slog.New(slog.NewTextHandler(std.err, nil))
	s.addFlags(flags)
	addFlag(flags, &s.sqlAddress, parseLoopbackAddress, "listen", "127.0.0.1:7432", "serve SQL clients on `HOST:PORT`")
	addFlag(flags, &s.httpAddress, parseAddress, "http", "127.0.0.1:7480", "answer health checks on `HOST:PORT`")
	s.httpFlag = flags.Lookup("http")
	return s
}

// serve runs the database until ctx ends.
func (s *server) serve(ctx context.Context) error {
	if os.Getenv(environmentPrefix+"PASSWORD") != "" {
		return errors.New("MILLRACE_PASSWORD is set, but passwords are not supported; unset it to serve without one")
	}
	// Listening comes first, so that a port in use is reported before any work, and early clients wait.
	listener, err := net.ListenTCP("tcp", s.sqlAddress)
	if err != nil {
		return err
	}
	defer listener.Close()
	web := console.New(s.Logger, func() bool { return s.ready.Load() && ctx.Err() == nil })
	defer web.Close()
	if err := s.startConsole(web); err != nil {
		return err
	}
	return s.use(func(e *engine.Engine) error {
		defer s.Logger.Info("shutting down")
		switch err := s.runner.run(ctx, e, s.scripts); {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		}
		s.ready.Store(true)
		s.Logger.Info("listening for SQL clients", "address", listener.Addr().String(), "version", version())
		if s.announce != nil {
			s.announce(listener.Addr().(*net.TCPAddr))
		}
		return (&wire.Server{Engine: e, Logger: s.Logger}).Serve(ctx, listener)
	})
}

// startConsole does without an address that nobody asked for, so that servers can run side by side.
func (s *server) startConsole(web *http.Server) error {
	listener, err := net.ListenTCP("tcp", s.httpAddress)
	if err != nil {
		if s.httpFlag.Changed {
			return err
		}
		s.Logger.Warn("going on without HTTP; choose another address with --http", "error", err)
		return nil
	}
	s.Logger.Info("answering health checks", "url", "http://"+listener.Addr().String())
	go func() {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.Logger.Error("HTTP has stopped", "error", err)
		}
	}()
	return nil
}
