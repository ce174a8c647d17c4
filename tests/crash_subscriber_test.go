package tests

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/tests/program"
)

const subscribers = 2

// subscriber keeps a copy of its share of totals. It takes one snapshot, and resumes with SINCE ever after.
type subscriber struct {
	partition int
	// copy holds the rows as of epoch, by region.
	copy           map[string]string
	epoch, resumed int
}

// work follows the view until something fails.
func (s *subscriber) work(c *program.Client) error { return s.follow(c, math.MaxInt) }

// settle follows the view up to the latest epoch.
func (s *subscriber) settle(c *program.Client) error {
	declared := c.Exec("DECLARE now CURSOR WITH HOLD FOR SUBSCRIBE totals WITH (snapshot = false, progress = true)")
	progress, err := c.Query("FETCH 1 now")
	if err = cmp.Or(declared, err); err != nil {
		return err
	}
	latest, _, _ := splitChange(progress[0])
	return cmp.Or(s.follow(c, latest), c.Exec("CLOSE ALL"))
}

func (s *subscriber) follow(c *program.Client, until int) error {
	var since string
	if s.epoch > 0 {
		since = fmt.Sprint("SINCE ", s.epoch)
		s.resumed++
	}
	err := c.Exec(fmt.Sprintf(`DECLARE c CURSOR WITH HOLD FOR
		SUBSCRIBE totals %s WITH (progress = true, partition = %d, partitions = %d)`, since, s.partition, subscribers))
	// Small fetches leave it in the middle of an epoch when the server goes.
	var unapplied, fetched []string
	for err == nil && s.epoch < until {
		if fetched, err = c.Query("FETCH 7 c"); err == nil {
			unapplied, err = s.apply(slices.Concat(unapplied, fetched))
		}
	}
	return err
}

// apply takes in the changes up to the last report of progress, and returns the others.
func (s *subscriber) apply(changes []string) (rest []string, _ error) {
	for {
		end := slices.IndexFunc(changes, func(c string) bool { _, diff, _ := splitChange(c); return diff == 0 })
		if end < 0 {
			return changes, nil
		}
		for _, change := range changes[:end] {
			epoch, diff, row := splitChange(change)
			region, _, _ := strings.Cut(row, "|")
			switch held := s.copy[region]; {
			case epoch > s.epoch && diff == 1 && held == "":
				s.copy[region] = row
			case epoch > s.epoch && diff == -1 && held == row:
				delete(s.copy, region)
			default:
				return nil, fmt.Errorf("after epoch %d, the change %s does not apply to %q", s.epoch, change, held)
			}
		}
		s.epoch, _, _ = splitChange(changes[end])
		changes = changes[end+1:]
	}
}

func splitChange(change string) (epoch, diff int, row string) {
	parts := strings.SplitN(change, "|", 3)
	epoch, _ = strconv.Atoi(parts[0])
	diff, _ = strconv.Atoi(parts[1])
	return epoch, diff, parts[2]
}
