package engine_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// impatient cancels its statement at the first notice of progress.
type impatient struct {
	*client
	cancel context.CancelFunc
}

func (impatient) ProgressInterval() time.Duration { return time.Millisecond }

func (i impatient) Notice(_ string, n *pgerr.Error) {
	if strings.HasPrefix(n.Message, "building materialized view huge: ") && !strings.Contains(n.Message, " 0 rows") {
		i.cancel()
	}
}

func TestLongBuildReportsProgressAndCanBeCancelled(t *testing.T) {
	db := open(t, 2)
	c := db.client("")
	c.must("CREATE TABLE t AS SELECT generate_series(1, 5000) AS n")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, err := db.engine.Connect("millrace", "millrace", nil, impatient{c, cancel})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	statements, _ := s.Parse("CREATE MATERIALIZED VIEW huge AS SELECT count(*) FROM t a, t b, t c WHERE a.n + b.n <> c.n")
	p, err := s.Prepare(statements[0], nil, false)
	if err == nil {
		_, err = s.Execute(ctx, p, nil, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Sync(ctx); !pgerr.Is(pgerr.From(err), pgerr.QueryCanceled) {
		t.Errorf("the commit gives %v", err)
	}
	if left := c.must("SELECT name FROM mr_catalog.views"); left != "" {
		t.Errorf("it leaves %s", left)
	}
}
