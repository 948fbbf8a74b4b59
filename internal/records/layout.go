package records

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// KeyAlias names the KMS key that every record is encrypted with.
const KeyAlias = "alias/rpp-records"

// RegistryKey is the published registry.
const RegistryKey = "registry/current.json"

// Kind is a top folder of the bucket. It comes before the repository, since a lifecycle rule or an Athena table
// takes one prefix and no wildcard.
type Kind string

// The kinds of record.
const (
	Plans           Kind = "plans"
	Results         Kind = "results"
	Runs            Kind = "runs"
	CommentVersions Kind = "showings"
	Applies         Kind = "applies"
	Locks           Kind = "locks"
	Rescued         Kind = "rescued"
	Drift           Kind = "drift"
	Issues          Kind = "issues"
	PlanEvents      Kind = "audit/plan"
	ApplyEvents     Kind = "audit/apply"
)

// Prefix is where one repository's records of this kind lie.
func (k Kind) Prefix(repo registry.Repo) string { return string(k) + "/" + string(repo) + "/" }

func (k Kind) pullPrefix(repo registry.Repo, pullRequest int) string {
	return fmt.Sprintf("%s%d/", k.Prefix(repo), pullRequest)
}

// Run is one attempt of one workflow run.
type Run struct {
	ID      int64 `json:"id"`
	Attempt int   `json:"attempt"`
}

// NewID makes a record's name. Names sort by run, and no other job can come by the same one.
func (r Run) NewID() string {
	return fmt.Sprintf("%s%03d-%s", r.idPrefix(), r.Attempt, strings.ToLower(rand.Text()[:10]))
}

// idPrefix starts the names of all attempts of the run.
func (r Run) idPrefix() string { return fmt.Sprintf("%014d-", r.ID) }
