package file

import (
	"bytes"
	"io"
	"maps"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
)

const (
	charsetOption = format.CharsetOption
	charsetHint   = "If the file is not in UTF-8, create the source again with its encoding after ENCODE, " +
		"as in (encoding = 'windows-1252')."
	utf8Mark = "\ufeff"
)

// charset is the character encoding of text files that have no byte-order mark. The zero value is UTF-8.
type charset struct {
	// narrow has one byte for each character and agrees with ASCII, so its files are cut in place. wide is any other.
	narrow *charmap.Charmap
	wide   encoding.Encoding
}

// takeCharset returns the charset that a format's options name, and the other options.
func takeCharset(options map[string]string) (charset, map[string]string, error) {
	name, given := options[charsetOption]
	if !given {
		return charset{}, options, nil
	}
	options = maps.Clone(options)
	delete(options, charsetOption)
	named, err := htmlindex.Get(name)
	if err != nil || named == encoding.Replacement {
		return charset{}, nil, connectors.InvalidOption(charsetOption, name,
			"Use a name that web browsers know, such as utf-8, windows-1252, latin1, utf-16le, shift_jis or gbk.")
	}
	if narrow, ok := named.(*charmap.Charmap); ok || named == unicode.UTF8 {
		return charset{narrow: narrow}, options, nil
	}
	return charset{wide: named}, options, nil
}

// wideFor returns the encoding that a file must be transcoded from before it is cut, or nil. A byte-order mark comes
// through as UTF-8's, which tells narrowDecoder to stand aside.
func (c charset) wideFor(head []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(head, []byte(utf8Mark)):
		return nil
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return c.wide
}

func (c charset) transcode(text io.Reader) io.Reader {
	head, text := signature(text)
	if wide := c.wideFor(head); wide != nil {
		return transform.NewReader(text, unending{wide.NewDecoder()})
	}
	return text
}

// unending makes half a character at the end of a file transform.ErrShortSrc, for the rest may be on its way.
type unending struct{ transform.Transformer }

func (u unending) Transform(dst, src []byte, _ bool) (int, int, error) {
	return u.Transformer.Transform(dst, src, false)
}

// narrowDecoder reads a single-byte encoding with a decoder of UTF-8. Its offsets count the file's own bytes.
type narrowDecoder struct {
	format.Decoder
	charmap *charmap.Charmap
}

func (d narrowDecoder) Begin(head []byte, atEnd bool) (format.Records, int, error) {
	if bytes.HasPrefix(head, []byte(utf8Mark)) {
		return d.Decoder.Begin(head, atEnd)
	}
	text := widen(d.charmap, head)
	records, skip, err := d.Decoder.Begin(text, atEnd)
	return narrowRecords{records, d.charmap}, utf8.RuneCount(text[:skip]), err
}

type narrowRecords struct {
	format.Records
	charmap *charmap.Charmap
}

func (r narrowRecords) Decode(data []byte, wanted []bool) *format.Decoded {
	text := widen(r.charmap, data)
	decoded := r.Records.Decode(text, wanted)
	if len(text) == len(data) {
		return decoded
	}
	var at, characters int32
	narrow := func(offset *int32) {
		if *offset >= at {
			characters += int32(utf8.RuneCount(text[at:*offset]))
		} else {
			characters -= int32(utf8.RuneCount(text[*offset:at]))
		}
		at, *offset = *offset, characters
	}
	for row := range decoded.Starts {
		narrow(&decoded.Starts[row])
		narrow(&decoded.Ends[row])
	}
	for i := range decoded.Faults {
		narrow(&decoded.Faults[i].Start)
		narrow(&decoded.Faults[i].End)
	}
	return decoded
}

func widen(from *charmap.Charmap, data []byte) []byte {
	text, _ := from.NewDecoder().Bytes(data) // cannot fail: a byte that has no meaning becomes U+FFFD
	return text
}
