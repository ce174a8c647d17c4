package codec

import (
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// FuzzInput gives bytes to every type, as text and in binary. What one accepts must print as text that it reads back.
func FuzzInput(f *testing.F) {
	for _, seed := range []string{
		"-12.5e3", "t", "NaN", `\x00ff`, "2024-02-29 23:59:60.5 +05:30", "January 8, 99 BC", "J2451187",
		"4:05 PM America/New_York", "1 year -2 mons 3 days 04:05:06.7 ago", "P1Y2M3DT4H5M6.5S", "192.168.0.1/24",
		`{"a": [1, 2.50, "\u00e9"], "": null}`, `[0:1][1:1]={{"a\"b"},{NULL}}`,
	} {
		f.Add(seed)
	}
	for _, form := range forms {
		f.Add(form.text)
		f.Add(unhex(form.binary))
	}
	var kinds []types.Kind
	for k := range types.Opaque {
		if _, ok := types.KindNamed(k.Name()); ok {
			kinds = append(kinds, k)
		}
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, k := range kinds {
			fromText := TextParser(k.Type(), time.UTC)
			for _, parse := range []Parser{fromText, BinaryParser(k.Type())} {
				printed, err := reprint(k, parse, input)
				if err != nil {
					if pgerr.From(err).Code == pgerr.InternalError {
						t.Errorf("%s: %v", k, err)
					}
					continue
				}
				if again, err := reprint(k, fromText, printed); err != nil || again != printed {
					t.Errorf("%s prints %.80q, which reads back as %.80q: %v", k, printed, again, err)
				}
			}
		}
	})
}

func reprint(k types.Kind, parse Parser, input string) (string, error) {
	column := batch.NewBuilder(k, 1)
	if err := parse(column, input); err != nil {
		return "", err
	}
	return string(TextPrinter(k, time.UTC)(nil, column.Finish(), 0)), nil
}
