package github

import (
	"encoding/json"
	"net/http"
	"testing"
)

func TestAStatusHasNoFourByteCharacterAndAsksForTheVersionWithMergeCommits(t *testing.T) {
	client := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		var sent struct{ Description string }
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil || sent.Description != "\ufffd/é/日本" {
			t.Errorf("the description is %q (%v)", sent.Description, err)
		}
		if version := r.Header.Get("X-Github-Api-Version"); version != "2022-11-28" {
			t.Errorf("the API version is %q", version)
		}
	})
	if err := client.SetStatus(t.Context(), "head", Status{Description: "🚀/é/日本"}, ""); err != nil {
		t.Fatal(err)
	}
}
