package eventtime

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace-db/millrace/tests/program"
)

// view is a query that has been created, with or without EMIT ON WINDOW CLOSE.
type view struct {
	query
	onClose, hasSink bool
}

// createViews creates each query in both forms. Of the closed ones, the first of each query feeds a sink.
func (s *scenario) createViews(queries []query, midway bool) {
	for _, q := range queries {
		if q.sql = s.dialect.Replace(q.sql); midway {
			q.name += "_midway"
		}
		s.create(view{query: q})
		if q.closes {
			q.name, q.sql = q.name+"_closed", q.sql+" EMIT ON WINDOW CLOSE"
			s.create(view{q, true, !midway})
		}
	}
}

func (s *scenario) create(v view) {
	sql := fmt.Sprintf("CREATE MATERIALIZED VIEW %q AS %s", v.name, v.sql)
	if v.hasSink {
		sql += fmt.Sprintf(`; CREATE SINK %s_sink FROM %[1]s WITH (connector = 'file', path = '%s/out')
			FORMAT PLAIN ENCODE CSV (delimiter = '|', header = false, escape_formulas = false)`, v.name, s.folder)
	}
	if err := s.client.Exec(sql); err != nil {
		s.t.Error(err)
		return
	}
	s.views = append(s.views, v)
}

// verify compares every view and sink with its recomputation. A view that fails is reported once.
func (s *scenario) verify(when string) {
	s.client.Must("FLUSH")
	var sound []view
	for _, v := range s.views {
		if err := s.verifyView(v); err != nil {
			s.t.Errorf("after %s, with %s workers and the watermarks at %s and %s:\n%s\n%v", when, s.workers(),
				s.text(s.a.watermark(), ""), s.text(s.b.watermark(), ""), v.sql, err)
		} else {
			sound = append(sound, v)
		}
	}
	s.views = sound
	var late []string
	for _, in := range []*stream{s.a, s.b} {
		if in.late > 0 {
			late = append(late, program.Row[any](in.name, "late", in.late))
		}
	}
	s.client.Expect("SELECT relation, reason, count FROM mr_catalog.rejected_counts", late...)
}

func (s *scenario) verifyView(v view) error {
	want := s.rows(v.answer, v.onClose)
	if err := s.client.Verify(fmt.Sprintf("SELECT * FROM %q", v.name), want...); err != nil || !v.hasSink {
		return err
	}
	return program.Compare("the sink of "+v.name, s.delivered(v), want)
}

// delivered returns the lines that a view's sink has written.
func (s *scenario) delivered(v view) (lines []string) {
	data, err := os.ReadFile(filepath.Join(s.folder, "out", v.name+"_sink-000001.csv"))
	if !os.IsNotExist(err) {
		program.Check(s.t, err)
	}
	for line := range strings.Lines(string(data)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}
