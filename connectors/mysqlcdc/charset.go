package mysqlcdc

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// charsetOf returns the character set of a collation, or the one name of a character set.
func charsetOf(collation string) string {
	name, _, _ := strings.Cut(strings.ToLower(collation), "_")
	if name == "utf8" {
		return "utf8mb3"
	}
	return name
}

var encodings = map[string]encoding.Encoding{
	"latin2": charmap.ISO8859_2, "latin5": charmap.ISO8859_9, "latin7": charmap.ISO8859_13,
	"greek": charmap.ISO8859_7, "hebrew": charmap.ISO8859_8, "tis620": charmap.Windows874,
	"cp1250": charmap.Windows1250, "cp1251": charmap.Windows1251, "cp1256": charmap.Windows1256,
	"cp1257": charmap.Windows1257, "cp850": charmap.CodePage850, "cp852": charmap.CodePage852,
	"cp866": charmap.CodePage866, "koi8r": charmap.KOI8R, "koi8u": charmap.KOI8U, "macroman": charmap.Macintosh,
	"gb2312": simplifiedchinese.GBK, "gbk": simplifiedchinese.GBK, "gb18030": simplifiedchinese.GB18030,
	"big5": traditionalchinese.Big5, "euckr": korean.EUCKR,
	"sjis": japanese.ShiftJIS, "cp932": japanese.ShiftJIS, "ujis": japanese.EUCJP, "eucjpms": japanese.EUCJP,
	"ucs2":    unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"utf16":   unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"utf32":   utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
}

// decoderOf returns what turns the text of a character set into UTF-8, or nil. It is not safe for concurrent use.
func decoderOf(charset string) func(string) string {
	switch {
	case charset == "utf8mb4" || charset == "utf8mb3" || charset == "ascii":
		return func(text string) string { return text }
	case charset == "latin1":
		return fromLatin1
	case encodings[charset] == nil:
		return nil
	}
	decoder := encodings[charset].NewDecoder()
	return func(text string) string {
		decoded, _ := decoder.String(text) // it puts U+FFFD for what is no character
		return decoded
	}
}

// fromLatin1 reads MySQL's, which is Windows-1252 with control characters in its five gaps.
func fromLatin1(text string) string {
	decoded := make([]byte, 0, len(text))
	for i := range len(text) {
		r := charmap.Windows1252.DecodeByte(text[i])
		if r == utf8.RuneError {
			r = rune(text[i])
		}
		decoded = utf8.AppendRune(decoded, r)
	}
	return string(decoded)
}
