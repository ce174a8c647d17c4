package types

import (
	"encoding/json"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestEnumValuesSortWhereTheyAreAdded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := []Enum{"", ""} // the two ends
		for i := range rapid.IntRange(1, 300).Draw(t, "count") {
			last := len(all) - 1
			place := rapid.OneOf(rapid.Just(1), rapid.Just(last), rapid.IntRange(1, last)).Draw(t, "place")
			label := rapid.SampledFrom([]string{"", "\x01", "~é"}).Draw(t, "prefix") + strconv.Itoa(i)
			value := EnumBetween(all[place-1], all[place], label)
			if all = slices.Insert(all, place, value); value.Label() != label {
				t.Fatalf("%q came back as %q", label, value.Label())
			}
		}
		values := NewEnumValues("e", all[1:len(all)-1])
		if !slices.IsSorted(values.All) {
			t.Fatalf("out of order: %q", values.All)
		}
		for _, value := range values.All {
			if found, _ := values.Find(value.Renamed("other")); found != value {
				t.Fatalf("the rank of %q finds %q", value, found)
			}
		}
	})
}

func TestEnumKindsWithOneOIDStayApart(t *testing.T) {
	first, second := NewEnumKind(20000), NewEnumKind(20000)
	kinds := []Kind{first, second, ArrayOf(first)}
	stored, err := json.Marshal(kinds)
	var read []Kind
	if err == nil {
		err = json.Unmarshal(stored, &read)
	}
	if err != nil || first == second || !slices.Equal(read, kinds) {
		t.Errorf("%d came back as %d, with the error %v", kinds, read, err)
	}
}
