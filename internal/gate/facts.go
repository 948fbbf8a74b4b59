// Package gate decides whether a plan or an apply may run. It is pure: facts in, a decision out.
//
// Every time in a fact is GitHub's, in whole seconds. Where the order of two events matters, a tie refuses.
package gate

import (
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

// Commit is a git commit's hash.
type Commit string

// Short is the form that people read.
func (c Commit) Short() string { return string(c[:min(len(c), 7)]) }

// Inputs is a fingerprint of the files that a workspace reads. The empty one is unknown, and equals nothing.
type Inputs string

// InputsAt holds one workspace's inputs at each commit that a decision needs.
type InputsAt map[Commit]Inputs

func (i InputsAt) same(a, b Commit) bool { return i[a] != "" && i[a] == i[b] }

// PullRequest is a pull request as GitHub has it now.
type PullRequest struct {
	Number        int
	Author        registry.Login
	Head          Commit
	Branch        string
	Base          string
	DefaultBranch string
	Open          bool
	Draft         bool
	Fork          bool
	// Merged is nil until it is merged. Head is then the commit of the default branch that is planned.
	Merged *Merge
	// Updated is no earlier than the last push.
	Updated time.Time
	// ReadAt is when GitHub gave this answer, by its own clock.
	ReadAt time.Time
}

// Merge is how a pull request was merged.
type Merge struct {
	At time.Time
	// By is whom GitHub names for it, which for a merge queue is whoever queued it.
	By registry.Login
	// BranchHead is the last commit of its own branch, and Commit the merge, the squash or a rebase's last commit.
	BranchHead, Commit Commit
}

// BranchHead is the last commit of the pull request's own branch.
func (pr PullRequest) BranchHead() Commit {
	if pr.Merged != nil {
		return pr.Merged.BranchHead
	}
	return pr.Head
}

// InDefaultBranch reports whether it was merged into the default branch, and so is the place to finish its change.
func (pr PullRequest) InDefaultBranch() bool { return pr.Merged != nil && pr.Base == pr.DefaultBranch }

// Verdict is what a review says. A review that only comments has none, and is not a Review here.
type Verdict string

// The verdicts.
const (
	Approved     Verdict = "approved"
	AsksChanges  Verdict = "changes"
	WasDismissed Verdict = "dismissed"
)

// Review is one verdict. Lists of them are in the order given.
type Review struct {
	By      registry.Login
	Verdict Verdict
	At      time.Time
	Commit  Commit
	// ByComment is set for an `rpp approve`, which names no commit.
	ByComment bool
}

// NodeID names a comment in GitHub's GraphQL API.
type NodeID string

// Comment is a comment on the pull request.
type Comment struct {
	ID      int64
	Node    NodeID
	By      registry.Login
	Body    string
	Created time.Time
	// Updated moves when the comment is edited, and also when it is hidden.
	Updated time.Time
	// NeverEdited is set once GitHub has said so.
	NeverEdited bool
}

// MayBeEdited reports whether the text may not be its author's.
func (c Comment) MayBeEdited() bool { return !c.NeverEdited && !c.Updated.Equal(c.Created) }

// UnknownPusher made a push that GitHub names nobody for. It may be anyone, the approver too. No account has this login.
const UnknownPusher registry.Login = "(unknown pusher)"

// Push is one entry of GitHub's activity record for the branch. Lists of them are newest first.
type Push struct {
	By registry.Login
	At time.Time
	// Before is empty when the push created the branch.
	Before, After Commit
	// FollowsBase is set when the push is exactly git's clean merge of the default branch, or its clean rebase onto it.
	FollowsBase bool
}

// Team is a team with its members as they are now.
type Team struct {
	Name    registry.TeamName
	Members []registry.Login
}

// Has reports whether the login is a member. A bot never is, whatever a GitHub team lists.
func (t Team) Has(login registry.Login) bool {
	return !login.IsBot() && slices.Contains(t.Members, login)
}

// people lists the members who count, sorted, each once.
func (t Team) people() []registry.Login {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(t.Members))), registry.Login.IsBot)
}
