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
)

func serveCommand(std streams) *cobra.Command {
	command := &cobra.Command{Use: "serve", Short: "Run the database", Args: cobra.NoArgs}
	flags := command.Flags()
	s := newServer(flags, std)
	addFlag(flags, &s.Dir, parseFolder, "data", "./millrace-data", "keep the store in `DIR`")
	s.addClockFlag(flags)
	s.addKeyFlag(flags)
	flags.BoolVar(&s.HoldSources, "hold-sources", false, "read no source, so that a faulty view can be dropped")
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
	clients                 clientFlags
	// listener is nil until the server listens.
	listener *net.TCPListener
	// consoleURL is empty if it goes without HTTP.
	consoleURL string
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
	s.clients.addFlags(flags)
	addFlag(flags, &s.sqlAddress, parseAddress, "listen", "127.0.0.1:7432", "serve SQL clients on `HOST:PORT`")
	addFlag(flags, &s.httpAddress, parseAddress, "http", "127.0.0.1:7480", "serve the console and API on `HOST:PORT`")
	s.httpFlag = flags.Lookup("http")
	return s
}

// errUnguarded keeps a new store, whose superuser anyone local can be, off the network.
var errUnguarded = errors.New("refusing to listen beyond loopback until the superuser has a password: " +
	"set MILLRACE_PASSWORD, or give --listen and --http addresses such as 127.0.0.1:7432")

// serve runs the database until ctx ends.
func (s *server) serve(ctx context.Context) error {
	door, err := s.clients.server()
	if err != nil {
		return err
	}
	web := console.New(s.Logger, func() bool { return s.ready.Load() && ctx.Err() == nil })
	defer s.stopListening(web.Server)
	// It has no flag, because a command line is there for all to read.
	password := os.Getenv(environmentPrefix + "PASSWORD")
	// Listening comes as early as is safe, so that a port in use is reported before any work, and early clients wait.
	if err := s.listenIf(password != "" || s.isLocal(), web.Server); err != nil {
		return err
	}
	return s.use(func(e *engine.Engine) error {
		defer s.Logger.Info("shutting down")
		switch err := s.prepare(ctx, e, password, web.Server); {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		}
		defer web.Admit(ctx, e, console.Policy{LocalOnly: door.RequireTLS, Version: version()})()
		s.ready.Store(true)
		s.Logger.Info("listening for SQL clients", "address", s.listener.Addr().String(), "version", version())
		if !s.sqlAddress.IP.IsLoopback() && door.Certificate == nil {
			s.Logger.Warn("queries and results cross the network unencrypted; give --tls-cert and --tls-key")
		}
		if s.announce != nil {
			s.announce(s.listener.Addr().(*net.TCPAddr))
		}
		door.Engine, door.Logger = e, s.Logger
		return door.Serve(ctx, s.listener)
	})
}

// prepare sets the password and runs the scripts, which may set it too. Unless it fails, the server is then listening.
func (s *server) prepare(ctx context.Context, e *engine.Engine, password string, web *http.Server) error {
	if password != "" {
		if err := e.SetPassword(ctx, password); err != nil {
			return err
		}
	}
	if err := s.listenIf(e.IsGuarded(), web); err != nil {
		return err
	}
	if err := s.runner.run(ctx, e, s.scripts); err != nil {
		return err
	}
	if !e.IsGuarded() && !s.isLocal() {
		return errUnguarded
	}
	return s.listenIf(true, web)
}

func (s *server) isLocal() bool { return s.sqlAddress.IP.IsLoopback() && s.httpAddress.IP.IsLoopback() }

func (s *server) listenIf(safe bool, web *http.Server) (err error) {
	if !safe || s.listener != nil {
		return nil
	}
	if s.listener, err = net.ListenTCP("tcp", s.sqlAddress); err != nil {
		return err
	}
	return s.startConsole(web)
}

func (s *server) stopListening(web *http.Server) {
	_ = web.Close()
	if s.listener != nil {
		_ = s.listener.Close()
	}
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
	s.consoleURL = "http://" + listener.Addr().String()
	s.Logger.Info("serving the console", "url", s.consoleURL)
	go func() {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.Logger.Error("HTTP has stopped", "error", err)
		}
	}()
	return nil
}
