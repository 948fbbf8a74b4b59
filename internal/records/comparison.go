package records

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/registry"
)

// Comparison is what a run last learned of how a state differs from the default branch. Only the plan phase sees a
// merge, a close or drift, and it cannot rewrite a record, so each is a new one that repeats what still holds.
type Comparison struct {
	versioned
	Workspace registry.WorkspaceName `json:"workspace"`
	Run       Run                    `json:"run"`
	// Time is GitHub's.
	Time time.Time `json:"time"`
	// Live is the apply that it is about. A later one outdates it.
	Live  LiveVersion    `json:"live,omitempty"`
	State progress.State `json:"state"`
	// Unapplied are the pull requests that were merged with changes which are not applied.
	Unapplied []int `json:"unapplied,omitempty"`
	// Coming is an apply that a route job has asked for, and that has not started.
	Coming Coming `json:"coming,omitzero"`
	// Matched is the default branch when it was last known to be live.
	Matched   Code       `json:"matched,omitzero"`
	LastDrift DriftCheck `json:"last_drift,omitzero"`
	// Gone is set when the matched commit lacks the folder of a pattern's workspace.
	Gone bool `json:"gone,omitempty"`
}

// Coming names the run of an apply, and its pull request.
type Coming struct {
	PullRequest int `json:"pull_request"`
	Run         Run `json:"run"`
}

// Holds reports whether the comparison still says something of what is live. The end of an apply does not undo a push
// or a close that came while it ran.
func (c Comparison) Holds(live Live) bool {
	running := Live{Attempt: live.Attempt, Outcome: Started}
	return c.State != "" && (c.Live == live.Version() || c.Live == running.Version() && (c.State == progress.Behind || c.State == progress.Abandoned))
}

// Code is a workspace's files and registry terms.
type Code struct {
	Inputs gate.Inputs `json:"inputs"`
	Terms  gate.Terms  `json:"terms"`
}

// DriftCheck is one scheduled plan of the default branch.
type DriftCheck struct {
	Outcome DriftOutcome `json:"outcome"`
	Time    time.Time    `json:"time"`
	Run     Run          `json:"run"`
}

// ComparisonsFolder lies under a repository's runs, beside the pull requests' numbers.
const ComparisonsFolder = "states"

// A key counts down from these.
const lastSecond, lastRun = 9_999_999_999, 99_999_999_999_999

func (r *Repo) comparisonPrefix(state registry.State) string {
	return Runs.Prefix(r.name) + ComparisonsFolder + "/" + stateID(state) + "/"
}

// SaveComparison names the record so that the newest is listed first, and one request finds it however many there are.
func (r *Repo) SaveComparison(ctx context.Context, state registry.State, comparison Comparison) error {
	key := fmt.Sprintf("%s%010d-%014d-%s.json", r.comparisonPrefix(state), lastSecond-comparison.Time.Unix(), lastRun-comparison.Run.ID, comparison.Run.NewID())
	return write(ctx, r.store, key, comparison)
}

// Comparison gives a state's newest, or the zero value.
func (r *Repo) Comparison(ctx context.Context, state registry.State) (Comparison, error) {
	return r.newestComparison(ctx, r.comparisonPrefix(state))
}

func (r *Repo) newestComparison(ctx context.Context, prefix string) (Comparison, error) {
	page, err := r.store.s3.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &r.store.bucket, Prefix: &prefix, MaxKeys: aws.Int32(1)})
	if err != nil {
		return Comparison{}, r.store.failed("list", prefix, err)
	}
	if len(page.Contents) == 0 {
		return Comparison{}, nil
	}
	comparison, _, err := read[Comparison](ctx, r.store, aws.ToString(page.Contents[0].Key))
	if err != nil {
		return Comparison{}, err
	}
	return *comparison, nil
}

// Comparisons reads several side by side.
func (r *Repo) Comparisons(ctx context.Context, workspaces []*registry.Workspace) (map[registry.WorkspaceName]Comparison, error) {
	return readEach(ctx, workspaces, func(ctx context.Context, workspace *registry.Workspace) (Comparison, error) {
		return r.Comparison(ctx, workspace.State)
	})
}

// StateOf says how what is live stands to the default branch, from these two records alone.
func StateOf(live Live, comparison Comparison) progress.State {
	facts := progress.LiveFacts{Applied: live.Outcome == Applied, Started: live.Exists(), FromDefaultBranch: live.Merged, LeftCode: live.LeftCode}
	if comparison.Holds(live) {
		facts.Compared = comparison.State
	}
	return facts.State()
}
