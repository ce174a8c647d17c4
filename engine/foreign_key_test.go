package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const orphanSchema = `
	CREATE TABLE parent (id int PRIMARY KEY, code int UNIQUE, n int);
	CREATE TABLE child (id serial PRIMARY KEY, strict int REFERENCES parent,
		follows int REFERENCES parent (code) ON DELETE CASCADE ON UPDATE CASCADE,
		late bigint REFERENCES parent ON UPDATE SET NULL INITIALLY DEFERRED);
	CREATE INDEX ON child (follows);
	CREATE MATERIALIZED VIEW orphans AS SELECT count(*) FROM child c
		WHERE strict IS NOT NULL AND NOT EXISTS (SELECT FROM parent WHERE id = c.strict)
		OR follows IS NOT NULL AND NOT EXISTS (SELECT FROM parent WHERE code = c.follows)
		OR late IS NOT NULL AND NOT EXISTS (SELECT FROM parent WHERE id = c.late)`

// orphanWrites each take two keys.
var orphanWrites = []string{
	"INSERT INTO parent VALUES (%d, %d) ON CONFLICT DO NOTHING",
	"INSERT INTO parent VALUES (%d, %d) ON CONFLICT DO NOTHING",
	"DELETE FROM parent WHERE id = %d OR code = %d",
	"UPDATE parent SET id = %d WHERE id = %d",
	"UPDATE parent SET code = %d WHERE code = %d",
	"UPDATE parent SET n = %d WHERE id = %d",
	"INSERT INTO child (strict) VALUES (%d), (%d)",
	"INSERT INTO child (follows) VALUES (%d), (%d)",
	"INSERT INTO child (late) VALUES (%d), (%d)",
	"UPDATE child SET follows = %d WHERE follows = %d",
	"DELETE FROM child WHERE strict = %d OR late = %d",
	"DELETE FROM child WHERE strict <= %d OR late >= %d",
}

func TestNoOrphanIsEverCommitted(t *testing.T) {
	const clients, rounds, keys = 6, 250, 5
	expected := []pgerr.Code{
		pgerr.ForeignKeyViolation, pgerr.UniqueViolation, pgerr.SerializationFailure, pgerr.DeadlockDetected,
	}
	db := open(t, 2)
	db.client("").must(orphanSchema)
	var committed, refused atomic.Int64
	var running sync.WaitGroup
	for seed := range clients {
		c, random := db.client(fmt.Sprint(seed)), rand.New(rand.NewPCG(uint64(seed), 7))
		level := []string{"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"}[seed%3]
		running.Go(func() {
			for range rounds {
				steps := []string{"BEGIN ISOLATION LEVEL " + level}
				for range 1 + random.IntN(2) {
					write := orphanWrites[random.IntN(len(orphanWrites))]
					steps = append(steps, fmt.Sprintf(write, random.IntN(keys), random.IntN(keys)))
				}
				var err error
				for _, sql := range append(steps, "COMMIT") {
					if _, err = c.run(t.Context(), sql); err != nil {
						break
					}
				}
				switch {
				case err == nil:
					committed.Add(1)
				case !slices.Contains(expected, pgerr.From(err).Code):
					t.Errorf("%q: %v", steps, err)
				case pgerr.Is(err, pgerr.ForeignKeyViolation):
					refused.Add(1)
				}
				if count, _ := c.run(t.Context(), "ROLLBACK; SELECT * FROM orphans"); !strings.HasSuffix("\n"+count, "\n0\n") {
					t.Errorf("orphans after %q: %s", steps, count)
					return
				}
			}
		})
	}
	running.Wait()
	if committed.Load() < rounds || refused.Load() < rounds/10 {
		t.Errorf("too little happened: %d commits and %d refusals", committed.Load(), refused.Load())
	}
}
