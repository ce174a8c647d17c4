package state

import (
	"strconv"
	"testing"
)

func TestSieveHoldsWhatWasAddedAndLittleElse(t *testing.T) {
	const tables, keysInTable, probes = 40, 1000, 100_000
	var sieve Sieve
	for table := range tables {
		var keys Keys
		for n := range keysInTable {
			key := []byte(strconv.Itoa(table*keysInTable + n))
			keys.Number(key, Hash(key))
		}
		sieve.AddAll(&keys)
	}
	mistakes := 0
	for n := range tables*keysInTable + probes {
		switch added, held := n < tables*keysInTable, sieve.MayHold(Hash([]byte(strconv.Itoa(n)))); {
		case added && !held:
			t.Fatalf("key %d is missing", n)
		case held && !added:
			mistakes++
		}
	}
	if mistakes > probes/30 {
		t.Errorf("%d mistakes in %d probes", mistakes, probes)
	}
}
