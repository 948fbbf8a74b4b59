package gate

import (
	"fmt"
	"testing"
	"time"
)

func TestParseCommand(t *testing.T) {
	for body, want := range map[string]string{
		"rpp apply":                         "apply []",
		" /Rpp  apply Storage-Prod ":        "apply [storage-prod]",
		"\ufeff\r\nRPP\u00a0plan b a b\r\n": "plan [a b]",
		"rpp unlock a\nbecause it is late":  "unlock [a]",
		"rpp help":                          "help []",
		"rpp":                               "bad",
		"rpp destroy":                       "bad",
		"rpp help me":                       "bad",
		"rpp apply -target=x":               "bad",
		"rpp apply a;b":                     "bad",
		"rpp\napply":                        "bad",
		"I will run rpp apply":              "talk",
		"> rpp apply":                       "talk",
		"`rpp apply`":                       "talk",
		"Ready.\nrpp apply":                 "talk",
		"rpp's plan looks good":             "talk",
		"":                                  "talk",
	} {
		command, refusals := ParseCommand(Comment{Body: body})
		got := fmt.Sprint(command.Verb, " ", command.Names)
		if !StartsLikeCommand(body) {
			got = "talk"
		} else if refusals != nil {
			got = "bad"
		}
		if got != want || (refusals == nil) == (want == "talk" || want == "bad") {
			t.Errorf("%q: got %s (%v), want %s", body, got, refusals, want)
		}
	}
}

func TestAnEditedCommentIsNoCommand(t *testing.T) {
	written := time.Unix(100, 0)
	if _, refusals := ParseCommand(Comment{Body: "rpp apply", Created: written, Updated: written.Add(time.Second)}); refusals == nil {
		t.Error("it was taken as one")
	}
}

func TestOnlyGoodCommandsOfTheVerbAreListed(t *testing.T) {
	got := Commands([]Comment{
		{By: "edited", Body: "rpp plan", Updated: time.Unix(1, 0)},
		{By: "good", Body: "rpp plan app"},
		{By: "other-verb", Body: "rpp apply"},
		{By: "talk", Body: "plan app"},
	}, VerbPlan)
	if len(got) != 1 || got[0].By != "good" {
		t.Fatalf("got %+v", got)
	}
	if !got[0].Covers("App") || got[0].Covers("dns") {
		t.Errorf("%+v must cover app alone", got[0])
	}
}
