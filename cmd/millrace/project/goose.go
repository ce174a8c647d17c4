package project

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// annotation is a line such as "-- +goose Up".
var annotation = regexp.MustCompile(`(?m)^[ \t]*--[ \t]*\+goose\b(.*)$`)

// commandOf returns what follows +goose, in lower case and with single spaces.
func commandOf(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// gooseStep divides a migration at its annotations. As under goose, each part is a transaction unless one says not.
func (f *File) gooseStep() (step Step) {
	var (
		part       *[]*Statement // nil until Up
		from       int
		atomic     = true
		misplaced  = pgerr.New(pgerr.SyntaxError, `this comes before "-- +goose Up"`)
		endPartsAt = func(to int) {
			statements := f.statements(from, to)
			if from = to; part != nil {
				*part = append(*part, statements...)
			} else if len(statements) > 0 {
				step.Up = append(append(step.Up, f.fault(int(statements[0].start), misplaced)), statements...)
			}
		}
	)
	for _, match := range annotation.FindAllStringSubmatchIndex(f.SQL, -1) {
		var fault *pgerr.Error
		switch command := commandOf(f.SQL[match[2]:match[3]]); command {
		case "up":
			if endPartsAt(match[0]); part != nil {
				fault = pgerr.New(pgerr.SyntaxError, `"-- +goose Up" must come once, and first`)
			}
			part = &step.Up
		case "down":
			if endPartsAt(match[0]); part != &step.Up {
				fault = pgerr.New(pgerr.SyntaxError, `"-- +goose Down" must come once, after "-- +goose Up"`)
			}
			part = &step.Down
		case "statementend":
			endPartsAt(match[0]) // it needs no semicolon
		case "no transaction":
			atomic = false
		case "statementbegin", "envsub on", "envsub off":
		default:
			fault = pgerr.New(pgerr.SyntaxError, "unknown goose annotation %q", strings.TrimSpace(f.SQL[match[2]:match[3]])).
				Hintf("The annotations are Up, Down, StatementBegin, StatementEnd, NO TRANSACTION, ENVSUB ON and ENVSUB OFF.")
			// What a misspelt Down was to keep out of the sequence would only add errors.
			if strings.HasPrefix(command, "d") {
				endPartsAt(match[0])
				part = &step.Down
			}
		}
		if fault != nil {
			step.Up = append(step.Up, f.fault(match[0], fault))
		}
	}
	if endPartsAt(len(f.SQL)); atomic {
		step.Up, step.Down = f.inTransaction(step.Up), f.inTransaction(step.Down)
	}
	return step
}

func (f *File) inTransaction(statements []*Statement) []*Statement {
	if len(statements) == 0 {
		return nil
	}
	start := int(statements[0].start)
	return slices.Concat([]*Statement{f.implied(start, "BEGIN")}, statements, []*Statement{f.implied(start, "COMMIT")})
}

// environmentReference is $NAME, ${NAME}, ${NAME-default} or ${NAME:-default}.
var environmentReference = regexp.MustCompile(`\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)(?:(:?-)([^}]*))?\}`)

// expandEnvironment fills in environment variables on the lines after "-- +goose ENVSUB ON".
func expandEnvironment(sql string) string {
	var expanded strings.Builder
	on := false
	for line := range strings.Lines(sql) {
		if match := annotation.FindStringSubmatch(line); match != nil {
			command := commandOf(match[1])
			on = command == "envsub on" || on && command != "envsub off"
		} else if on {
			line = environmentReference.ReplaceAllStringFunc(line, environmentValue)
		}
		expanded.WriteString(line)
	}
	return expanded.String()
}

func environmentValue(reference string) string {
	match := environmentReference.FindStringSubmatch(reference)
	value, set := os.LookupEnv(match[1] + match[2])
	if !set || value == "" && match[3] == ":-" {
		return match[4]
	}
	return value
}
