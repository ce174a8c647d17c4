package remote

import (
	"testing"

	"github.com/millrace-db/millrace/connectors/file"
	"github.com/millrace-db/millrace/exec/source"
)

func TestWatermarkOf(t *testing.T) {
	const none = source.NoWatermark
	read := func(watermark, born, modified int64) followedFile {
		return followedFile{Sighting: file.Sighting{Size: 9, Born: born, Modified: modified}, Offset: 9, Watermark: watermark}
	}
	unread, gone := read(5, 1, 2), read(5, 1, 9)
	unread.Offset, gone.Gone = 3, true
	for name, c := range map[string]struct {
		files []followedFile
		ends  bool
		want  int64
	}{
		"no file":                    {want: none},
		"two that may grow":          {files: []followedFile{read(5, 1, 9), read(7, 2, 9)}, want: 5},
		"two at the end of a run":    {files: []followedFile{read(5, 1, 9), read(7, 2, 9)}, ends: true, want: 7},
		"one that has a successor":   {files: []followedFile{read(5, 1, 2), read(7, 3, 4)}, want: 7},
		"one that is unread":         {files: []followedFile{unread, read(7, 3, 4)}, ends: true, want: 5},
		"one that is gone":           {files: []followedFile{gone, read(7, 2, 9)}, want: 7},
		"one that had no usable row": {files: []followedFile{read(none, 1, 9), read(7, 2, 9)}, want: 7},
	} {
		if got := watermarkOf(c.files, c.ends); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
