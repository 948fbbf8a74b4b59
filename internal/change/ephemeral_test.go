package change

import "testing"

func TestWhatOnlyReadsIsNoChange(t *testing.T) {
	const start = `"resource_changes":[{"address":"a.b",`
	opened := mustRead(t, start+`"mode":"ephemeral","change":{"actions":["open"]}}]`)
	deferred := mustRead(t, start+`"mode":"data","change":{"actions":["read"]}}]`)
	if !opened.Empty() || !deferred.Empty() {
		t.Errorf("got %+v and %+v", opened.Summary, deferred.Summary)
	}
}
