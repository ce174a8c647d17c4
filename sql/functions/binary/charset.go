package binary

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var charsetFuncs = []kernel.Func{
	declare("convert_to", "The bytes of a string in `UTF8` or a one-byte encoding such as `LATIN1` or `WIN1252`.",
		"convert_to('é', 'LATIN1')", `\xe9`, converting("destination", (*charset).encode).Returning(types.ByteaKind)),
	declare("convert_from", "The string that bytes in an encoding stand for.",
		`convert_from('\xc3a9', 'UTF8')`, "é", converting("source", (*charset).decode)),
}

// charset is an encoding of characters. UTF-8 has no table.
type charset struct {
	name    string
	aliases string
	table   *charmap.Charmap
}

var charsets = []charset{
	{"UTF8", "UNICODE SQLASCII", nil},
	{"LATIN1", "ISO88591", charmap.ISO8859_1},
	{"LATIN2", "ISO88592", charmap.ISO8859_2},
	{"LATIN5", "ISO88599", charmap.ISO8859_9},
	{"LATIN9", "ISO885915", charmap.ISO8859_15},
	{"WIN1250", "WINDOWS1250", charmap.Windows1250},
	{"WIN1251", "WINDOWS1251", charmap.Windows1251},
	{"WIN1252", "WINDOWS1252", charmap.Windows1252},
	{"KOI8R", "KOI8", charmap.KOI8R},
}

// charsetNamed ignores case and punctuation, and returns nil if there is no such encoding.
func charsetNamed(name string) *charset {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, name)
	for i, c := range charsets {
		if name == c.name || slices.Contains(strings.Fields(c.aliases), name) {
			return &charsets[i]
		}
	}
	return nil
}

// converting builds an overload that remembers the last encoding named.
func converting[T types.Value](role string, convert func(*charset, []byte, T) ([]byte, error)) kernel.Overload {
	return kernel.PerCall(func(kernel.Call) kernel.Overload {
		var last *charset
		var lastName string
		return kernel.Append2(func(dst []byte, value T, name string) ([]byte, error) {
			if name != lastName {
				last, lastName = charsetNamed(name), strings.Clone(name)
			}
			if last == nil {
				return nil, invalid(`invalid %s encoding name "%s"`, role, name).
					Hintf("The encodings are UTF8, LATIN1, LATIN2, LATIN5, LATIN9, WIN1250 to WIN1252, and KOI8R.")
			}
			return convert(last, dst, value)
		})
	})
}

func (c *charset) encode(dst []byte, s string) ([]byte, error) {
	if c.table == nil {
		return append(dst, s...), nil
	}
	for _, r := range s {
		b, ok := c.table.EncodeRune(r)
		if !ok {
			return nil, untranslatable(string(r), "UTF8", c.name)
		}
		dst = append(dst, b)
	}
	return dst, nil
}

func (c *charset) decode(dst []byte, b types.Bytea) ([]byte, error) {
	if c.table == nil {
		return append(dst, b...), types.CheckText(string(b))
	}
	for i := range len(b) {
		switch r := c.table.DecodeByte(b[i]); r {
		case 0:
			return nil, pgerr.New(pgerr.CharacterNotInRepertoire, "invalid byte sequence for encoding %q: 0x00", c.name)
		case utf8.RuneError:
			return nil, untranslatable(string(b[i:i+1]), c.name, "UTF8")
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, nil
}

func untranslatable(character, from, to string) error {
	return pgerr.New(pgerr.UntranslatableCharacter,
		"character with byte sequence % #x in encoding %q has no equivalent in encoding %q", character, from, to)
}
