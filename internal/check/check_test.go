package check

import "testing"

func TestACheckThatProtectsCanRunBeforeAnApply(t *testing.T) {
	for _, check := range all {
		if check.Protects && (check.NeedsPullRequest || check.When != OnCode && check.When != OnDownloads) {
			t.Errorf("an apply would skip %s", check.Name)
		}
	}
}
