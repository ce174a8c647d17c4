package engine_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Commits that start together must see each other, although neither is in an epoch yet.
func TestSerializableCommitsRace(t *testing.T) {
	const clients, rounds = 4, 40
	db := open(t, 2)
	db.client("").must(`CREATE TABLE booking (room int, guest int, PRIMARY KEY (room, guest));
		CREATE MATERIALIZED VIEW booked AS SELECT room, count(*) AS guests FROM booking GROUP BY room`)
	// race has each client find a room free and book it, and returns how many commit.
	race := func(from string, room func(guest int) int) (committed int) {
		outcomes := make([]error, clients)
		for guest := range clients {
			db.client(fmt.Sprint(guest)).must(`BEGIN ISOLATION LEVEL SERIALIZABLE;
				SELECT * FROM %s WHERE room = %d; INSERT INTO booking VALUES (%[2]d, %d)`, from, room(guest), guest)
		}
		var commits sync.WaitGroup
		for guest := range clients {
			c := db.client(fmt.Sprint(guest))
			commits.Go(func() { _, outcomes[guest] = c.run(t.Context(), "COMMIT") })
		}
		commits.Wait()
		for _, err := range outcomes {
			if err == nil {
				committed++
			} else if !pgerr.Is(err, pgerr.SerializationFailure) {
				t.Fatal(err)
			}
		}
		return committed
	}
	for round := range rounds {
		from, first := []string{"booking", "booked"}[round%2], round*(clients+1)
		if n := race(from, func(int) int { return first }); n != 1 {
			t.Fatalf("%d guests booked one room after reading %s", n, from)
		}
		if n := race(from, func(guest int) int { return first + 1 + guest }); n != clients {
			t.Fatalf("only %d guests booked rooms of their own after reading %s", n, from)
		}
	}
}
