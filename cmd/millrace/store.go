package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/exec/wall"
)

// store is the engine that a command works on, as its flags describe it. With no Dir it is temporary.
type store struct {
	engine.Options
	cpuProfile  string
	manualClock bool
}

func (s *store) addFlags(flags *pflag.FlagSet) {
	cpus := strconv.Itoa(min(runtime.GOMAXPROCS(0), maxWorkers))
	addFlag(flags, &s.Workers, parseWorkers, "workers", cpus, "run each view on `N` workers")
	addFlag(flags, &s.Memory, parseMemory, "memory", "2GiB", "keep state and caches within `SIZE`")
	flags.StringVar(&s.cpuProfile, "cpuprofile", "", "write a CPU profile to `FILE`")
	flags.Lookup("cpuprofile").Hidden = true
}

// addKeyFlag is for the commands whose store can outlast them.
func (s *store) addKeyFlag(flags *pflag.FlagSet) {
	flags.StringVar(&s.SecretKeyFile, "secret-key-file", "",
		"encrypt secrets with the key in `FILE`, made on first use (default: the store's folder, with .key added)")
}

func (s *store) addClockFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&s.manualClock, "manual-clock", false, "stop the clock, but for mr_catalog.advance_clock")
}

// use opens the engine for work, and then closes it, which commits what is pending.
func (s *store) use(work func(*engine.Engine) error) (err error) {
	tuneGC(s.Memory)
	if s.cpuProfile != "" {
		stop, startErr := startProfile(s.cpuProfile)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	options := s.Options
	if s.manualClock {
		options.Clock = wall.Manual()
	}
	if options.Temporary = options.Dir == ""; options.Temporary {
		if options.Dir, err = os.MkdirTemp("", "millrace-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(options.Dir)) }()
	} else if options.SecretKeyFile == "" {
		folder, err := filepath.Abs(options.Dir)
		if err != nil {
			return err
		}
		options.SecretKeyFile = folder + ".key"
	}
	e, err := engine.Open(options)
	if err != nil {
		return fmt.Errorf("cannot open the store in %s: %w", options.Dir, err)
	}
	return errors.Join(work(e), e.Close())
}

func startProfile(path string) (stop func() error, _ error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}
