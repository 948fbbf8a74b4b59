package render

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/progress"
)

func TestEachStageHasALabelInWords(t *testing.T) {
	for _, stage := range byUrgency {
		if label := stageLabels[stage]; label == "" || strings.Contains(label, ".") {
			t.Errorf("%s is labelled %q", stage, label)
		}
	}
	if len(stageLabels) != len(byUrgency) || stageLabels[progress.Applied] != "✅ Applied" {
		t.Errorf("the labels are %q", stageLabels)
	}
}
