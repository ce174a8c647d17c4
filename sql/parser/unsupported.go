package parser

// This file knows the streaming SQL that is not built, so as to say that instead of "syntax error".

var unbuiltCommands = []string{
	"CREATE OR REPLACE SOURCE", "CREATE OR REPLACE SECRET", "CREATE OR REPLACE CONNECTION",
}

// refuseUnbuiltCommands looks ahead, and moves only if it fails.
func (c *cursor) refuseUnbuiltCommands() {
	for _, command := range unbuiltCommands {
		c.refuse(command, command)
	}
}
