package gate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var workspaces = []string{"app", "dns", "storage-prod", "storage-test", "shared", "eu.west_1"}

func registered(word string) bool { return slices.Contains(workspaces, word) }

// reading says what becomes of a comment: a command, the code of its refusal, or "talk".
func reading(t *testing.T, body string) string {
	t.Helper()
	command, refusals := ParseCommand(Comment{Body: body}, registered)
	tries := TriesCommand(body, registered)
	switch {
	case tries && !TriesCommand(body, AnyWord):
		t.Errorf("%q is dropped before the registry is read", body)
	case refusals == nil && (!tries || PresumedVerb(body) != command.Verb):
		t.Errorf("%q is a command to one job and not to another", body)
	case !tries:
		return "talk"
	case refusals != nil:
		return string(refusals[0].Code)
	}
	return fmt.Sprint(command.Verb, " ", command.Names)
}

func TestParseCommand(t *testing.T) {
	for want, bodies := range map[string][]string{
		"apply []": {
			"rpp apply", "`rpp apply`", "**rpp apply**", "**`rpp apply`**.", "_rpp apply_", "__rpp apply.__", "@rpp apply", "Rpp apply.",
			"rpp, apply", "```\nrpp apply\n```", "```sh\r\nrpp apply\r\n```\r\n", "```rpp apply```", "rpp\u200b apply",
			"rpp apply <!-- app -->", "<!-- a\nb -->\nrpp apply", "rpp apply\n\n<!--\napp\nrpp plan\n-->", "rpp apply\n<!-- app",
			"rpp apply\nThanks!", "rpp apply\nOnly tags change.", "rpp apply\n\nSent from my phone", "rpp apply\n\n-- \nAnn", "rpp apply\n> app",
			"rpp apply\nThe app team has agreed to this.", "rpp apply\n\nOn Monday, Ann wrote:\n> rpp plan",
		},
		"apply [storage-prod]": {" /Rpp  apply Storage-Prod ", "rpp apply `storage-prod`.", "`rpp apply` storage-prod", "rpp apply **storage-prod**"},
		"apply [dns shared]":   {"`rpp apply` shared dns"},
		"plan [app dns]":       {"\ufeff\r\nRPP\u00a0plan dns app dns\r\n", "rpp plan app,dns", "rpp plan app, dns."},
		"unlock [app]":         {"rpp unlock app\nbecause it is late"},
		"help []":              {"rpp help"},
		"unknown-workspace": {
			"rpp apply except storage-prod", "rpp apply app and dns", "rpp apply all", "rpp plan app junk", "rpp apply please",
			"rpp unlock is what frees app", "rpp unlock app if you agree", "`rpp apply` but not app", "rpp apply app..",
		},
		"bad-command": {
			"rpp", "@rpp", "rpp destroy", "rpp import app", "rpp status", "rpp help me", "rpp apply -target=x", "rpp apply --all",
			"rpp apply app;dns", "rpp apply *", "rpp apply **", "rpp apply app*", "rpp apply ~~app~~", "rpp apply?", "rpp apply!", "rpp apply...",
			"rpp\napply", "rpp aply", "rpp paln app", "rpp applies", "rpp plans app", "rpp aplly app dns shared storage-prod", "rpp: apply", "rppapply",
			"rpp-apply app", "rpp/apply", "rpp - apply", "rpp --help", "rpp please apply", "rrp apply", "rppp plan", "!rpp apply", "$ rpp apply",
			"# rpp apply", "- rpp apply", "Please rpp apply", "LGTM, rpp apply", "<code>rpp apply</code>", "rpp import a.b c --all d e",
			"Ready.\nrpp apply", "LGTM\r\n\r\n`rpp apply app`", "LGTM\nrpp aply", "LGTM\nrpp apply stroage-prod", "> Ready?\n\nrpp apply",
			"rpp: apply prod", "LGTM\nrpp apply prod", "rpp plan\nrpp apply", "rpp apply app\nrpp apply dns", "```\nrpp unlock\n```\nWhy did that fail?",
			"rpp apply\napp", "rpp apply\n\n- `app`\n- `dns`", "rpp apply\nexcept for the app workspace", "rpp apply\n(app only)",
			"rpp apply\nexcept prod", "rpp apply\n(test only)", "rpp apply\nPlease skip storage-prod for now.", "rpp apply\nDon't touch app this week",
			"rpp unlock\nstroage-prod", "rpp apply\n-target=x",
		},
		"talk": {
			"", "``", "<!-- rpp apply -->", "I will run rpp apply", "> rpp apply", ">rpp apply\n\nWhy?", `"rpp apply"`, "~~rpp apply~~",
			"rpp's plan looks good", "rpp is slow today", "rpp can apply it", "rpp failed", "rpp doesn't like this", "rpp plans every workspace",
			"rpp applied it yesterday", "rpp: the plan is wrong here", "rpp/apply is still pending", "`rpp unlock` is what you need",
			"`rpp apply` failed for me", "Thanks.\nrpp apply failed yesterday", "To do:\n- rpp apply", "RP is on holiday", "Please run `rpp plan`.",
		},
	} {
		for _, body := range bodies {
			if got := reading(t, body); got != want {
				t.Errorf("%q: got %s, want %s", body, got, want)
			}
		}
	}
}

// However a command is dressed it means the same, and with one wrong word or in the wrong place it does nothing.
func TestTypedCommands(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 10))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		dress := func(words []string) string {
			line := pick("", "", "/", "@") + pick("rpp", "Rpp", "RPP")
			for _, word := range words {
				mark := pick("", "", "`")
				line += pick(" ", "  ", "\t", "\u00a0", ", ") + mark + pick(word, strings.ToUpper(word)) + mark
			}
			mark := pick("", "`", "**")
			return pick("", " ") + pick(mark+line+mark, mark+line+mark+".", mark+line+"."+mark) + pick("", " ", " <!-- app -->")
		}
		verb, names := pick("plan", "apply", "unlock"), []string{}
		for range random.IntN(4) {
			names = append(names, pick(workspaces...))
		}
		words, newline := append([]string{verb}, names...), pick("\n", "\r\n", "\n\n")
		line, trailer := dress(words), pick("", newline, newline+"<!-- rpp unlock"+newline+"dns -->", newline+"Thank you.")
		wrong := slices.Insert(slices.Clone(words), 1+random.IntN(len(words)), pick("except", "not", "prod", "-auto-approve", "app*", "#1"))
		for body, want := range map[string][]string{
			pick("", "\ufeff", newline) + line + trailer:     {fmt.Sprint(verb, " ", slices.Compact(slices.Sorted(slices.Values(names))))},
			dress(wrong) + trailer:                           {"unknown-workspace", "bad-command"},
			"Looks good" + newline + line + trailer:          {"bad-command"},
			dress(words[:1]) + newline + pick(workspaces...): {"bad-command"},
			"> " + line + trailer:                            {"talk"},
			"Next I will try " + line + trailer:              {"talk"},
		} {
			if got := reading(t, body); !slices.Contains(want, got) {
				t.Fatalf("seed %d, %q: got %s, want %v", seed, body, got, want)
			}
		}
	}
}

func TestAnEditedCommentIsNoCommand(t *testing.T) {
	written := time.Unix(100, 0)
	comment := Comment{Body: "rpp apply", Created: written, Updated: written.Add(time.Second)}
	if _, refusals := ParseCommand(comment, registered); refusals == nil {
		t.Error("it was taken as one")
	}
	comment.NeverEdited = true
	if _, refusals := ParseCommand(comment, registered); refusals != nil {
		t.Errorf("one that was only hidden is refused: %v", refusals)
	}
}

func TestOnlyGoodCommandsOfTheVerbAreListed(t *testing.T) {
	got := Commands([]Comment{
		{By: "edited", Body: "rpp plan", Updated: time.Unix(1, 0)},
		{By: "good", Body: "rpp plan app"},
		{By: "other-verb", Body: "rpp apply"},
		{By: "talk", Body: "plan app"},
		{By: "wrong-word", Body: "rpp plan app junk"},
	}, VerbPlan, registered)
	if len(got) != 1 || got[0].By != "good" {
		t.Fatalf("got %+v", got)
	}
	if !got[0].Covers("App") || got[0].Covers("dns") {
		t.Errorf("%+v must cover app alone", got[0])
	}
}
