package tfstate

import (
	"reflect"
	"strings"
	"testing"
)

func TestScanFindsWhatAStateMarks(t *testing.T) {
	attr := func(name string) string { return `{"type":"get_attr","value":"` + name + `"}` }
	index := func(key, kind string) string {
		return `{"type":"index","value":{"value":` + key + `,"type":"` + kind + `"}}`
	}
	got, err := Scan(strings.NewReader(`{"version":4,"serial":3,"lineage":"x",
		"outputs":{"open":{"value":"open"},"token":{"value":12345678901234567890,"sensitive":true}},
		"resources":[
		{"type":"terraform_data","instances":[{
			"attributes":{"id":"open","result":"plain","tags":{"a":"tagged","b":"open"},"set":[{"p":"member"}],"none":null,
				"block":[{"type":"string","value":"in a block"}],
				"input":{"value":{"l":["open",{"k":"nested"}]},"type":["object",{}]}},
			"sensitive_attributes":[[` + attr("result") + `],[` + attr("tags") + `,` + index(`"a"`, "string") + `],
				[` + attr("set") + `,` + index(`{"p":"member"}`, "x") + `,` + attr("p") + `],[` + attr("none") + `,` + attr("p") + `],
				[` + attr("block") + `,` + index("0", "number") + `,` + attr("value") + `],
				[` + attr("input") + `,` + attr("l") + `,` + index("1", "number") + `]]}]},
		{"type":"terraform_remote_state","instances":[{"attributes":{"backend":"s3","workspace":"blue",
			"config":{"value":{"bucket":"b","key":"k","region":"r"},"type":["object",{}]},
			"outputs":{"value":{"password":"old"},"type":["object",{}]}}}]}]}`))
	want := Contents{
		Secrets:          []string{"plain", "tagged", `[{"p":"member"}]`, "in a block", `{"k":"nested"}`, "12345678901234567890"},
		SensitiveOutputs: map[string]bool{"token": true},
		RemoteStates:     []RemoteState{{Location{"b", "env:/blue/k", "r"}, map[string]string{"password": "old"}}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestScanTellsAnUnwrittenStateFromAnEmptiedOne(t *testing.T) {
	for serial, want := range map[string]bool{"0": true, "1": true, "7": false} {
		got, err := Scan(strings.NewReader(`{"version":4,"serial":` + serial + `,"outputs":{},"resources":[]}`))
		if err != nil || got.Unwritten != want {
			t.Errorf("serial %s: got %+v, %v", serial, got, err)
		}
	}
}

func TestScanRefusesWhatIsNoWholeState(t *testing.T) {
	for _, text := range []string{"", `{"encrypted_data":"abc","serial":2}`, `{"version":4,"resources":[{"type":"x"`, `{"version":4,"outputs":hunter2}`} {
		if _, err := Scan(strings.NewReader(text)); err == nil || strings.Contains(err.Error(), "'h'") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
