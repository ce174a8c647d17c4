package types

import "testing"

func TestParseBool(t *testing.T) {
	for want, inputs := range map[bool][]string{
		true:  {"t", " TRUE\n", "ye", "on", "1"},
		false: {"F", "fals", "n", "of", "off", "0"},
	} {
		for _, input := range inputs {
			if got, err := ParseBool(input); got != want || err != nil {
				t.Errorf("%q: got %t, %v", input, got, err)
			}
		}
	}
	for _, input := range []string{"", "o", "truer", "10", "yeſ"} {
		if _, err := ParseBool(input); err == nil {
			t.Errorf("%q was accepted", input)
		}
	}
}
