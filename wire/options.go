package wire

import (
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// startupSettings returns the settings among the startup parameters. One that is given by name overrides
// the same one in "options".
func startupSettings(parameters map[string]string) (map[string]string, error) {
	settings, err := parseOptions(parameters["options"])
	if err != nil {
		return nil, err
	}
	for name, value := range parameters {
		switch name {
		case "user", "database", "options":
		case "replication":
			if on, err := types.ParseBool(value); on || err != nil {
				return nil, pgerr.Unsupported("a replication connection")
			}
		default:
			settings[name] = value
		}
	}
	return settings, nil
}

// parseOptions reads a command line of "-c name=value", "-cname=value" and "--name=value".
func parseOptions(options string) (map[string]string, error) {
	settings := map[string]string{}
	for words := splitWords(options); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-c" && len(words) > 1 {
			words = words[1:]
			word += words[0]
		}
		name, value, _ := strings.Cut(word, "=")
		if name == word || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, pgerr.New(pgerr.SyntaxError, "invalid command-line argument for server process: %s", words[0]).
				Hintf("Write each setting as -c name=value.")
		}
		settings[strings.ToLower(strings.ReplaceAll(name[len("-c"):], "-", "_"))] = value
	}
	return settings, nil
}

// splitWords splits at white space that no backslash escapes.
func splitWords(line string) (words []string) {
	var word []rune
	escaped := false
	for _, r := range line + " " {
		switch {
		case escaped:
			word, escaped = append(word, r), false
		case r == '\\':
			escaped = true
		case !strings.ContainsRune(" \t\n\r\f\v", r):
			word = append(word, r)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if word != nil { // A backslash at the very end escaped the space that was added.
		words = append(words, string(word[:len(word)-1]))
	}
	return words
}
