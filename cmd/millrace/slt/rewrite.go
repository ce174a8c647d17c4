package slt

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// edit puts other lines, which have no line breaks, in the place of lines[from:to] of a script.
type edit struct {
	from, to int
	lines    []string
}

// withExpected returns the edit that gives a record other lines after its separator.
func (r *record) withExpected(lines []string) *edit {
	return &edit{r.cut, r.end, append([]string{separator}, lines...)}
}

// withHead returns the edit that replaces the words of a record's head from one on.
func (r *record) withHead(from int, rest string) *edit {
	return &edit{r.first, r.first + 1, []string{strings.Join(r.head[:from], " ") + " " + rest}}
}

// rewrite makes some edits, each to its own lines, and saves the script.
func (s *script) rewrite(edits []*edit) error {
	lineBreak := "\n"
	if strings.HasSuffix(s.lines[0], "\r\n") {
		lineBreak = "\r\n"
	}
	lines := slices.Clone(s.lines)
	open := !strings.HasSuffix(lines[len(lines)-1], "\n")
	if open {
		lines[len(lines)-1] += lineBreak
	}
	slices.SortFunc(edits, func(a, b *edit) int { return b.from - a.from })
	for _, e := range edits {
		lines = slices.Replace(lines, e.from, e.to, strings.Join(e.lines, lineBreak)+lineBreak)
	}
	text := strings.Join(lines, "")
	if open {
		text = strings.TrimSuffix(text, lineBreak)
	}
	if s.marked {
		text = byteOrderMark + text
	}
	return replaceFile(s.path, text)
}

// replaceFile changes a file's content whole or not at all.
func replaceFile(path, text string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	_, err = draft.WriteString(text)
	if err = errors.Join(err, draft.Chmod(info.Mode()), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
