package tfstate

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/rpp-project/rpp/internal/change"
)

func TestInstancesKeepTheStatesSpelling(t *testing.T) {
	var resources []stateResource
	if err := json.Unmarshal([]byte(`[
		{"type": "a_b", "name": "One", "instances": [{}, {"deposed": "00000001"}]},
		{"type": "a_b", "name": "c", "module": "module.m[\"\\u0041\"]", "instances": [{"index_key": 0}, {"index_key": "0 \"${x}\""}]}
	]`), &resources); err != nil {
		t.Fatal(err)
	}
	want := map[change.Address]change.Address{
		"a_b.One":                            "a_b.One",
		`module.m["A"].a_b.c[0]`:             `module.m["\u0041"].a_b.c[0]`,
		`module.m["A"].a_b.c["0 \"$${x}\""]`: `module.m["\u0041"].a_b.c["0 \"$${x}\""]`,
	}
	if got := instancesOf(resources); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
