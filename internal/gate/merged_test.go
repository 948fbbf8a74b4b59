package gate

import (
	"slices"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

func second(n int64) time.Time { return time.Unix(1_800_000_000+n, 0) }

// mergedFacts are those of a pull request that dev opened and helper pushed to. Its plan was shown in second 10, it was
// merged in second 20, and the default branch's plan was shown in second 30. The command comes in second 50.
func mergedFacts(commander registry.Login, tipDigest change.Digest, reviews []Review, approvals []Command) ApplyFacts {
	workspace := &registry.Workspace{Name: "app", Team: "app"}
	pr := PullRequest{
		Number: 1, Author: "dev", Head: "tip", Base: "main", DefaultBranch: "main",
		Merged: &Merge{At: second(20), BranchHead: "branch", Commit: "tip"},
	}
	before, after := Revision{Comment: 1, At: second(10), Text: "before"}, Revision{Comment: 1, At: second(30), Text: "after"}
	plan := ShownPlan{ID: "2", Head: "tip", Digest: tipDigest}
	return ApplyFacts{
		Workspace: workspace, PullRequest: pr, Owners: Team{Name: "app", Members: []registry.Login{"dev", "helper", "lead", "ops"}},
		Command: Command{Verb: VerbApply, By: commander, At: second(50)},
		Comment: CommentHistory{Live: after, Versions: []CommentVersion{
			{Revision: before, Plans: map[registry.WorkspaceName]ShownPlan{"app": {ID: "1", Head: "branch", Digest: "same"}}},
			{Revision: after, Replaced: before, Plans: map[registry.WorkspaceName]ShownPlan{"app": plan}},
		}},
		Plan:    &StoredPlan{ShownPlan: plan, Terms: TermsOf(workspace)},
		Pushes:  []Push{{By: "helper", At: second(2), Before: "first", After: "branch"}, {By: "dev", At: second(1), After: "first"}},
		Inputs:  InputsAt{"branch": "files", "tip": "files"},
		Reviews: Verdicts(pr, workspace.Name, reviews, approvals),
	}
}

func TestWhichApprovalsCountAfterTheMerge(t *testing.T) {
	review := func(by registry.Login, verdict Verdict, at int64) Review {
		return Review{By: by, Verdict: verdict, At: second(at), Commit: "branch"}
	}
	approve := func(by registry.Login, at int64, names ...string) []Command {
		return []Command{{Verb: VerbApprove, By: by, At: second(at), Names: names}}
	}
	missing, objection := []Code{ApprovalMissing}, review("lead", AsksChanges, 15)
	for name, c := range map[string]struct {
		reviews   []Review
		approvals []Command
		// otherPlan is set when the default branch's plan is not the branch's.
		otherPlan bool
		want      []Code
	}{
		"a review from before":                   {reviews: []Review{review("lead", Approved, 15)}},
		"a review from before, by who commands":  {reviews: []Review{review("ops", Approved, 15)}},
		"a review from before, of another plan":  {reviews: []Review{review("lead", Approved, 15)}, otherPlan: true, want: missing},
		"a review in the merge's second":         {reviews: []Review{review("lead", Approved, 20)}, want: missing},
		"a review afterwards":                    {reviews: []Review{review("lead", Approved, 40)}, want: missing},
		"a review afterwards ends no objection":  {reviews: []Review{objection, review("lead", Approved, 40)}, want: []Code{ChangesRequested, ApprovalMissing}},
		"a comment":                              {approvals: approve("lead", 40), otherPlan: true},
		"a comment that names it":                {approvals: approve("lead", 40, "app")},
		"a comment ends one's own objection":     {reviews: []Review{objection}, approvals: approve("lead", 40)},
		"a comment ends nobody else's":           {reviews: []Review{review("helper", AsksChanges, 15)}, approvals: approve("lead", 40), want: []Code{ChangesRequested}},
		"a comment that names another":           {approvals: approve("lead", 40, "dns"), want: missing},
		"a comment by who commands":              {approvals: approve("ops", 40), want: missing},
		"a comment by the author":                {approvals: approve("dev", 40), want: missing},
		"a comment by who pushed":                {approvals: approve("helper", 40), want: missing},
		"a comment by an outsider":               {approvals: approve("visitor", 40), want: missing},
		"a comment from before":                  {approvals: approve("lead", 15), want: missing},
		"a comment in the merge's second":        {approvals: approve("lead", 20), want: missing},
		"a comment before this plan was on show": {approvals: approve("lead", 25), otherPlan: true, want: missing},
		"a comment in the second of the command": {approvals: approve("lead", 50), want: missing},
	} {
		digest := change.Digest("same")
		if c.otherPlan {
			digest = "other"
		}
		if got := Apply(mergedFacts("ops", digest, c.reviews, c.approvals)).Refusals; !slices.Equal(got.Codes(), c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestALoneApproverByCommentIsToldToFindASecondPerson(t *testing.T) {
	facts := mergedFacts("", "same", nil, []Command{{Verb: VerbApprove, By: "lead", At: second(40)}})
	if got := Outstanding(facts); !slices.Equal(got.Codes(), []Code{SecondPerson}) {
		t.Errorf("got %v", got)
	}
}

func TestApproveIsOnlyForWhatIsMergedIntoTheDefaultBranch(t *testing.T) {
	approvals := []Command{{Verb: VerbApprove, By: "lead", At: second(40)}}
	if got := Verdicts(PullRequest{Open: true}, "app", nil, approvals); len(got) > 0 {
		t.Errorf("on an open pull request it gives %v", got)
	}
	for name, c := range map[string]struct {
		pr   PullRequest
		want []Code
	}{
		"merged":           {PullRequest{Merged: &Merge{}}, nil},
		"open":             {PullRequest{Open: true}, []Code{BadCommand}},
		"closed":           {PullRequest{}, []Code{Closed}},
		"merged elsewhere": {PullRequest{Merged: &Merge{}, Base: "release"}, []Code{Closed}},
		"a merged fork":    {PullRequest{Merged: &Merge{}, Fork: true}, []Code{Fork}},
	} {
		if got := Approve(c.pr); !slices.Equal(got.Codes(), c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
