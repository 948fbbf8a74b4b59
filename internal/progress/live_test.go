package progress_test

import (
	"testing"

	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/test/histories"
)

func TestGreenMeansLive(t *testing.T) {
	wanted := []string{
		"a merge on green by commit", "a merge on green by squash", "a merge on green by rebase", "a merge on green by queue",
		"green taken back by apply", "green taken back by merge", "green taken back by direct", "green taken back by drift",
		"an apply after the merge",
	}
	for _, state := range progress.States {
		wanted = append(wanted, string(state))
	}
	playOnModel(t, 10_000, func(seed uint64) histories.History { return histories.Generate(seed, 20) }, 100, wanted)
}

func TestPromisesHoldUnderEveryMode(t *testing.T) {
	playOnModel(t, 4000, func(seed uint64) histories.History { return histories.GenerateWithModes(seed, 12) }, 20, []string{
		"an apply by the merge of the author", "an apply by the merge of the approver", "an apply by the merge of an outsider",
		"an apply by the merge of a bot", "an apply by a late run", "a late run of a merge on green", "a merge on green by queue",
		"a merge past the statuses", "not green for want of push", "green with a dependent that waits",
		"two stages by one apply", "two stages by one merge", "two stages around an untouched one", "a merge that stops at a failed stage",
		"a command that stops at a failed stage", "an emergency", "an emergency past an earlier stage", "green taken back by emergency",
		"an apply with no approval", "a replacement", "a destroy", "a sound pull request",
	})
}

// Random histories hardly ever plan an upstream and not its dependent.
func TestAnUncheckedDependentBlocksTheMerge(t *testing.T) {
	history := histories.History{
		Setup: histories.Setup{Modes: []histories.Mode{{AfterMerge: true}, {AfterMerge: true, Dependent: true}}},
		Steps: []histories.Step{
			{Kind: histories.Open, Pull: 1, Item: "a"}, {Kind: histories.Push, Pull: 1, Workspace: 1, Item: "b", Lost: true},
			{Kind: histories.Withdraw, Pull: 1}, {Kind: histories.Approve, Pull: 1}, {Kind: histories.Plan, Pull: 1},
		},
	}
	playOnModel(t, 1, func(uint64) histories.History { return history }, 1, []string{"green with a dependent that waits"})
}

func playOnModel(t *testing.T, seeds uint64, generate func(seed uint64) histories.History, least int, wanted []string) {
	t.Helper()
	t.Parallel()
	reached := histories.Coverage{}
	for seed := range seeds {
		if err := histories.Play(generate(seed), new(model).take, reached); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	for _, what := range wanted {
		if reached[what] < least {
			t.Errorf("the histories reached %q only %d times", what, reached[what])
		}
	}
	t.Log(reached)
}
