package selftest

import (
	"context"
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/role"
)

// claims shows what a trust policy is tested against, which AWS's refusal does not say.
func claims(ctx context.Context, env *job.Env) (string, error) {
	claims, err := role.TokenSource{URL: env.Runner.TokenURL, Bearer: env.Runner.TokenBearer}.Claims(ctx)
	if err != nil {
		return "", err
	}
	found := fmt.Sprintf("repository %s with id %d, organisation id %d, workflow %s, issuer %s",
		claims.Repo, claims.RepoID, claims.OwnerID, claims.JobWorkflowRef, claims.Issuer)
	if claims.RepoID == 0 || claims.OwnerID == 0 || !strings.Contains(claims.JobWorkflowRef, "/.github/workflows/plan.yml@refs/") {
		return "", fault("Have the caller use the central `rpp.yml` at the branch or tag in `pipeline.ref`.", "the roles cannot trust %s", found)
	}
	return found, nil
}

// knowsPusher needs the record that says who contributed. It also fetches, as every job does.
func knowsPusher(ctx context.Context, j *job.Job) (string, error) {
	settings, err := j.GitHub.Settings(ctx)
	if err != nil {
		return "", err
	}
	branch := settings.DefaultBranch
	tip, err := j.Tip(ctx, branch)
	if err != nil {
		return "", err
	}
	push, err := j.GitHub.NewestPush(ctx, branch)
	switch commit := gate.Commit(tip); {
	case err != nil:
		return "", fault("Give the calling job `contents: read`. A server that keeps no activity record cannot run rpp.", "%v", err)
	case push.After != commit || push.By == "":
		return "", fault("Wait a minute after a push, and try again. If it lasts, pull requests may be refused as `unverifiable`.",
			"GitHub does not say who put %s on %s", commit.Short(), branch)
	}
	return fmt.Sprintf("git fetched %s, and GitHub says that %s put it on %s", push.After.Short(), push.By, branch), nil
}
