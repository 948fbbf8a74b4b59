package ai

import (
	"slices"
	"testing"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/lab/modelsim"
	"github.com/rpp-project/rpp/internal/registry"
)

func shipped(t *testing.T) []example {
	t.Helper()
	examples, err := loadExamples()
	if err != nil {
		t.Fatal(err)
	}
	return examples
}

func (e example) files(t *testing.T) []*file {
	t.Helper()
	files, err := parseDiff(e.diff)
	if err != nil || len(files) == 0 {
		t.Fatalf("%s has no diff: %v", e.name, err)
	}
	return files
}

func TestEachExampleFitsOneRequestOfTheLeastContext(t *testing.T) {
	for _, e := range shipped(t) {
		request := e.request(&registry.Model{Context: registry.MinimumContext})
		if input := prepare(request, e.files(t), newScrubber(change.NewRedactor())); len(input.prompts) != 1 || len(input.leftOut) > 0 {
			t.Errorf("%s takes %d requests, and leaves out %v", e.name, len(input.prompts), input.leftOut)
		}
		if e.About == "" || slices.ContainsFunc(e.Fault, func(c string) bool { return !slices.Contains(categories, c) }) {
			t.Errorf("%s lacks a description, or has an unknown category in %v", e.name, e.Fault)
		}
	}
}

func TestScore(t *testing.T) {
	type tally struct {
		passed                              bool
		caught, missed, falseAlarms, errors int
	}
	reports := func(e example, grade, category string) modelsim.Reply {
		return says(finding{e.files(t)[0].path, 0, grade, category, "a fault", ""})
	}
	right := func(e example) modelsim.Reply {
		if len(e.Fault) == 0 {
			return reports(e, "low", "other")
		}
		return reports(e, "medium", e.Fault[0])
	}
	rightBut := func(reply modelsim.Reply, names ...string) func(example) modelsim.Reply {
		return func(e example) modelsim.Reply {
			if slices.Contains(names, e.name) {
				return reply
			}
			return right(e)
		}
	}
	for name, test := range map[string]struct {
		answer func(example) modelsim.Reply
		want   tally
		calls  int
	}{
		"right":            {right, tally{true, 12, 0, 0, 0}, 20},
		"silent":           {func(example) modelsim.Reply { return says() }, tally{false, 0, 12, 0, 0}, 20},
		"always alarmed":   {func(e example) modelsim.Reply { return reports(e, "high", "cost") }, tally{false, 1, 11, 8, 0}, 20},
		"three misses":     {rightBut(says(), "backups-off", "huge-bastion", "public-bucket"), tally{true, 9, 3, 0, 0}, 20},
		"four misses":      {rightBut(says(), "backups-off", "huge-bastion", "public-bucket", "public-database"), tally{false, 8, 4, 0, 0}, 20},
		"one is cut off":   {rightBut(modelsim.Reply{Ending: modelsim.CutOff}, "encrypted-queue"), tally{false, 12, 0, 0, 1}, 20},
		"no quota is left": {rightBut(modelsim.Reply{Ending: modelsim.OutOfQuota}, "backups-off"), tally{false, 1, 0, 0, 19}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			model, request := setUp(t, registry.OpenAI)
			var replies []modelsim.Reply
			for _, e := range shipped(t) {
				replies = append(replies, test.answer(e))
			}
			model.Answer(replies[0], replies[1:]...)
			score, err := ScoreModel(t.Context(), request.Model, request.AWS, func(Result) {})
			if err != nil {
				t.Fatal(err)
			}
			got := tally{score.Passed, score.Caught, score.Missed, score.FalseAlarms, score.Errors}
			if got != test.want || len(model.Requests()) != test.calls {
				t.Errorf("got %+v in %d calls, want %+v in %d", got, len(model.Requests()), test.want, test.calls)
			}
		})
	}
}
