package main

import (
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/examples/betting"
)

const demoGuide = `
Bets are streaming in, and three views keep a bookmaker's risk up to date.
%sIn another terminal, connect:

    psql -h %s -p %d -U %s

and watch the 20 races that could lose the most:

    SELECT * FROM worst_races ORDER BY worst_case DESC \watch 1

SHOW CREATE MATERIALIZED VIEW worst_races; shows how it is made.
Ctrl-C here stops the demo and removes its data.
`

const consoleGuide = `See them move in the console:

    %s

`

func demoCommand(std streams) *cobra.Command {
	command := &cobra.Command{Use: "demo", Short: "Serve a live example on a temporary store", Args: cobra.NoArgs}
	s := newServer(command.Flags(), std)
	// The views have a group for each of 800 horses, and never more. The planner cannot know that of a source's
	// values, so its notices that their state is unbounded would be false alarms.
	s.scripts = []script{{sql: "SET client_min_messages = warning"}, {name: "betting.sql", sql: betting.SQL}}
	s.announce = func(address *net.TCPAddr) {
		var console string
		if s.consoleURL != "" {
			console = fmt.Sprintf(consoleGuide, s.consoleURL)
		}
		fmt.Fprintf(std.out, demoGuide, console, address.IP, address.Port, engine.Superuser)
	}
	command.RunE = func(command *cobra.Command, _ []string) error { return s.serve(command.Context()) }
	return command
}
