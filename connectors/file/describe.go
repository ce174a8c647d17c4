package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// describe finds a source's columns in the first of its files that is not empty.
func describe(c connectors.SourceConfig) (columns []types.Column, _ error) {
	encoding, err := encodings.Find(c.Format.Encoding)
	if err != nil {
		return nil, err
	}
	if encoding.Describe == nil {
		return nil, pgerr.New(pgerr.InvalidTableDefinition, "ENCODE %s needs a list of columns",
			strings.ToUpper(encoding.Name)).Hintf("Declare the columns in parentheses after the name.")
	}
	where, err := parseSite(c.Options)
	if err != nil {
		return nil, err
	}
	finder := where.finder(context.Background())
	defer finder.close()
	file, err := firstFile(finder, where.pattern)
	if err != nil {
		return nil, err
	}
	p := &pass{file: file, extent: extent{length: file.size}}
	content, damage := unpack(p.section())
	err = contain(func() (err error) {
		columns, err = encoding.Describe(c.Format, content, "")
		return err
	})
	if err == nil {
		return columns, nil
	}
	err = cmp.Or(p.verify(), damage, err)
	if refused, ok := errors.AsType[*pgerr.Error](err); ok {
		return nil, refused.Wheref("file %q", file.path)
	}
	if errors.Is(err, format.ErrShort) {
		err = errors.New("the file is cut short")
	}
	return nil, pgerr.New(pgerr.BadCopyFileFormat, "could not find the columns of %q: %v", file.path, err)
}

// head returns the start of the text of the file that describe would choose.
func head(ctx context.Context, c connectors.SourceConfig, size int) (text []byte, name string, _ error) {
	charset, _, err := takeCharset(c.Format.Options)
	if err != nil {
		return nil, "", err
	}
	where, err := parseSite(c.Options)
	if err != nil {
		return nil, "", err
	}
	finder := where.finder(ctx)
	defer finder.close()
	file, err := firstFile(finder, where.pattern)
	if err != nil {
		return nil, "", err
	}
	p := &pass{file: file, extent: extent{length: file.size}}
	text, damage := io.ReadAll(io.LimitReader(charset.transcode(decompress(p.section())), int64(size)))
	switch failure := p.failure.Load(); {
	case failure != nil:
		return nil, "", *failure
	case damage != nil:
		return nil, "", pgerr.New(pgerr.BadCopyFileFormat, "could not read %q: %s", file.path, explainDamage(damage))
	case notText(text) != "":
		return nil, "", pgerr.New(pgerr.BadCopyFileFormat, "could not read %q: %s", file.path, notText(text))
	case charset.narrow != nil && !bytes.HasPrefix(text, []byte(utf8Mark)):
		text = widen(charset.narrow, text)
	}
	return text, file.path, nil
}

func firstFile(finder finder, p pattern) (entry, error) {
	files, err := finder.list()
	if err != nil {
		return entry{}, err
	}
	if i := slices.IndexFunc(files, func(e entry) bool { return e.size > 0 }); i >= 0 {
		return files[i], nil
	}
	return entry{}, pgerr.New(pgerr.UndefinedFile, "there is no file at %q to take the columns from", p).
		Hintf("Put a file there first, or declare the columns.")
}
