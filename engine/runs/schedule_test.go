package runs

import (
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/types"
)

func TestNextWhereTheClocksChange(t *testing.T) {
	const layout = "2006-01-02 15:04 -0700"
	for _, c := range []struct{ zone, schedule, after, want string }{
		{"Europe/Berlin", "30 2 * * *", "2030-03-30 12:00 +0100", "2030-03-31 03:00 +0200, 2030-04-01 02:30 +0200"},
		{"Europe/Berlin", "0,30 2,3 * * *", "2030-03-30 12:00 +0100", "2030-03-31 03:00 +0200, 2030-03-31 03:30 +0200"},
		{"Europe/Berlin", "30 2 * * *", "2030-10-26 12:00 +0200", "2030-10-27 02:30 +0200, 2030-10-28 02:30 +0100"},
		{"Europe/Berlin", "30 2,3 * * *", "2030-10-27 02:10 +0100", "2030-10-27 03:30 +0100"},
		{"Europe/Berlin", "30 * * * *", "2030-10-27 02:00 +0200", "2030-10-27 02:30 +0200, 2030-10-27 02:30 +0100"},
		{"Europe/Berlin", "30 * * * *", "2030-03-31 01:00 +0100", "2030-03-31 01:30 +0100, 2030-03-31 03:30 +0200"},
		{"Europe/Berlin", "@every 1h", "2030-10-27 02:15 +0200", "2030-10-27 02:15 +0100"},
		{"America/New_York", "30 1 * * SUN", "2044-11-01 00:00 -0400", "2044-11-06 01:30 -0400, 2044-11-13 01:30 -0500"},
		{"America/New_York", "30 2 * * SUN", "2044-03-10 00:00 -0500", "2044-03-13 03:00 -0400, 2044-03-20 02:30 -0400"},
		{"America/Havana", "@daily", "2030-03-09 12:00 -0500", "2030-03-10 01:00 -0400, 2030-03-11 00:00 -0400"},
		{"Australia/Lord_Howe", "15 2 * * *", "2030-10-05 12:00 +1030", "2030-10-06 02:30 +1100, 2030-10-07 02:15 +1100"},
		{"Pacific/Auckland", "30 2 * * *", "2030-04-06 12:00 +1300", "2030-04-07 02:30 +1300, 2030-04-08 02:30 +1200"},
		{"Asia/Kolkata", "0 9 * * MON", "2030-01-01 00:00 +0530", "2030-01-07 09:00 +0530"},
	} {
		zone, err := types.LoadZone(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(layout, c.after)
		for want := range strings.SplitSeq(c.want, ", ") {
			if at, err = Next(c.schedule, at.In(zone)); err != nil || at.Format(layout) != want {
				t.Errorf("%q in %s after %s: got %s, %v, want %s", c.schedule, c.zone, c.after, at.Format(layout), err, want)
			}
		}
	}
}
