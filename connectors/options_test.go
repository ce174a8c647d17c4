package connectors

import (
	"errors"
	"maps"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

var manifest = []Option{
	{Name: "topic", Required: true, Doc: "Topic to read."},
	{Name: "start", OneOf: []string{"earliest", "latest"}, Default: "earliest"},
	{Name: "size", Default: "1"},
	{Name: "group"},
}

func TestResolve(t *testing.T) {
	got, err := Resolve(manifest, map[string]string{"topic": "T", "start": "LATEST"})
	if want := map[string]string{"topic": "T", "start": "latest", "size": "1"}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestResolveNamesTheOptionAtFault(t *testing.T) {
	for _, test := range []struct {
		given      map[string]string
		name, hint string
	}{
		{nil, "topic", "Topic to read."},
		{map[string]string{"topik": "t"}, "topik", `Perhaps you meant "topic".`},
		{map[string]string{"x": "t"}, "x", "Valid options are: topic, start, size, group."},
		{map[string]string{"topic": "t", "start": "now"}, "start", "Valid values are: earliest, latest."},
	} {
		_, err := Resolve(manifest, test.given)
		fault, ok := errors.AsType[*OptionError](err)
		e := pgerr.From(err)
		if !ok || fault.Name != test.name || e.Code != pgerr.InvalidParameterValue || e.Hint != test.hint {
			t.Errorf("%v: %#v", test.given, err)
		}
	}
}
