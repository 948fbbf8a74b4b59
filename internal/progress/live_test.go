package progress_test

import (
	"testing"

	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/test/histories"
)

func TestGreenMeansLive(t *testing.T) {
	reached := histories.Coverage{}
	for seed := range uint64(10_000) {
		if err := histories.Play(histories.Generate(seed, 20), new(model).take, reached); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	wanted := []string{
		"a merge on green by commit", "a merge on green by squash", "a merge on green by rebase", "a merge on green by queue",
		"green taken back by apply", "green taken back by merge", "green taken back by direct", "green taken back by drift",
		"an apply after the merge",
	}
	for _, state := range progress.States {
		wanted = append(wanted, string(state))
	}
	for _, what := range wanted {
		if reached[what] < 100 {
			t.Errorf("the histories reached %q only %d times", what, reached[what])
		}
	}
	t.Log(reached)
}
