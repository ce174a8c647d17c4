// Package betting holds the example that millrace demo serves.
package betting

import _ "embed"

// SQL creates a source of bets and the views that keep a bookmaker's risk.
//
//go:embed betting.sql
var SQL string
