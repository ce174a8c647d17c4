package parser

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// These find what may be a credential. They look at the text alone, because they are needed most where it cannot be
// parsed, or even divided into tokens. The credential starts at a match's group, or else at its end.
var (
	// secretValue allows for a misspelt statement.
	secretValue = regexp.MustCompile(`(?i)\b(?:create|alter)\s+(?:or\s+replace\s+)?secret\b[^;'$]*?(?:\bas\b\s*|(['$]))` +
		`|\b(?:secret|(?:create|alter)\s+\w+)\s+(?:if\s+not\s+exists\s+)?[\w."]+\s+as\s*(e?')`)
	passwordValue = regexp.MustCompile(`(?i)(?:pas+w\w*|\.secret\w*|[._]token|ssl\.key\.pem|jaas\.config)["']?` +
		`(?:\s*[=:]+>?\s*|\s+to\s+|\s*((?:e|u&)?')|\s+("|\$(?:[a-z_]\w*)?\$))`)
	urlPassword = regexp.MustCompile(`://[^:/\s']*:([^\s]*)@`)
)

// Mask returns SQL text with an asterisk for each byte that may belong to a secret or a password.
func Mask(sql string) string {
	masked := []byte(sql)
	hide := func(start, end int) {
		for i := start; i < end; i++ {
			if masked[i] != '\n' {
				masked[i] = '*'
			}
		}
	}
	for pattern, enders := range map[*regexp.Regexp]string{secretValue: ";", passwordValue: ";,)" + whitespace} {
		end := 0
		for _, match := range pattern.FindAllStringSubmatchIndex(sql, -1) {
			if start := valueStart(match); start >= end {
				for end = start; end < len(sql) && strings.IndexByte(enders, sql[end]) < 0; {
					end += lexemeLength(sql[end:])
				}
				hide(start, end)
			}
		}
	}
	for _, match := range urlPassword.FindAllStringSubmatchIndex(sql, -1) {
		hide(match[2], match[3])
	}
	return string(masked)
}

// valueStart returns the start of a match's group, which is the value's opening quote, or else the end of the match.
func valueStart(match []int) int {
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 {
			return match[i]
		}
	}
	return match[1]
}

// maskError masks the text that a syntax error quotes.
func maskError(err *pgerr.Error, sql string) *pgerr.Error {
	const near = ` at or near "`
	problem, quoted, found := strings.Cut(strings.TrimSuffix(err.Message, `"`), near)
	if !found || err.Position < 1 || err.Position > len(sql) {
		return err
	}
	masked, start := *err, err.Position-1
	text := Mask(sql)[start:min(start+len(quoted), len(sql))]
	if text != sql[start:start+len(text)] {
		masked.Message = problem + near + strings.ToValidUTF8(text, "") + `"`
	}
	return &masked
}

// MayHoldSecret reports whether a statement is of a kind that can carry a credential, and so should not be kept.
func (s Statement) MayHoldSecret() bool {
	switch stmt := s.Node.(type) {
	case *CreateSecret, *Alter, *pg.CreateRoleStmt, *pg.AlterRoleStmt:
		return true
	case *Explain:
		return Statement{Node: stmt.Node}.MayHoldSecret()
	case *CreateJob, *CreatePipeline: // They refuse one, but only when they run.
		return true
	}
	options, _ := OptionsOf(s.Node)
	return options != nil
}
