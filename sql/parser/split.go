package parser

import "strings"

// Piece is a stretch of a script that holds one statement, with its semicolon if it has one.
type Piece struct {
	Text   string
	Offset int32
}

// Split cuts a script into statements without parsing it, so that an error in one need not hide those in the others.
// Unlike Parse it ends a statement at a semicolon in parentheses, where one that is left open would take in all the
// rest. A piece starts after any comments, and empty statements are left out.
func Split(sql string) (pieces []Piece) {
	for offset := 0; ; {
		// A comment that is never closed is an error for Parse to find.
		if n := blankLength(sql[offset:]); offset+n < len(sql) || !isOpenComment(sql[offset:]) {
			offset += n
		}
		if offset == len(sql) {
			return pieces
		}
		text := sql[offset : offset+pieceLength(sql[offset:])]
		if text != ";" {
			pieces = append(pieces, Piece{text, int32(offset)})
		}
		offset += len(text)
	}
}

// isOpenComment reports whether blank text ends inside a block comment.
func isOpenComment(blank string) bool { return blankLength(blank+"\n;") > len(blank)+1 }

// pieceLength returns how many bytes the first statement has.
func pieceLength(sql string) int {
	// ends counts the ENDs that the body of BEGIN ATOMIC still needs. Its semicolons are its own.
	ends, previous := 0, ""
	for i := 0; i < len(sql); {
		lexeme := sql[i : i+lexemeLength(sql[i:])]
		i += len(lexeme)
		switch {
		case blankLength(lexeme) > 0:
			continue
		case lexeme == ";" && ends == 0:
			return i
		case strings.EqualFold(previous, "begin") && isWord(lexeme, "atomic"), ends > 0 && isWord(lexeme, "case"):
			ends++
		case ends > 0 && isWord(lexeme, "end"):
			ends--
		}
		previous = lexeme
	}
	return len(sql)
}
