package lab

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/registry"
)

// The record layout is written out here, apart from rpp's, so that a job that strays from it is refused.
var (
	readableRecords  = []string{"plans", "results", "runs", "showings", "applies", "locks", "rescued", "drift", "issues"}
	writeOnceRecords = registry.ByPhase[[]string]{
		Plan:  []string{"plans", "results", "runs", "showings", "drift", "issues", "audit/plan"},
		Apply: []string{"applies", "rescued", "audit/apply"},
	}
)

// provision creates the buckets, the roles and the App that a registry names.
func (l *Lab) provision(r *registry.Registry) error {
	buckets := stateBuckets(r)
	for _, bucket := range append(buckets, RecordsBucket) {
		if err := l.AWS.CreateBucket(bucket); err != nil {
			return err
		}
	}
	roles := map[string]awssim.Role{}
	// Plan comes last, so that a role that is listed for both phases cannot write a state.
	for _, phase := range []registry.Phase{registry.Apply, registry.Plan} {
		policy := workspacePolicy(phase, buckets, r.Pipeline.GitHubApp)
		trust := func(arn registry.RoleARN, caller string) {
			roles[string(arn)] = awssim.Role{Trusts: append(roles[string(arn)].Trusts, caller), Policy: policy}
		}
		// The lab's repository gets its roles even when it has no workspace.
		roles[entryARN(githubsim.Repository, phase)] = entryRole(githubsim.Repository, phase)
		for _, workspace := range r.Declared() {
			entry, own := entryARN(workspace.Repo, phase), workspace.Roles.In(phase)
			if workspace.Repo.Name() != githubsim.Name {
				roles[entry] = entryRole(workspace.Repo, phase)
			}
			trust(own, entry)
			if workspace.State.HasRoles() {
				trust(workspace.StateRole(phase), entry)
			}
			for _, further := range slices.Concat(workspace.Allow.Roles.Plan, workspace.Allow.Roles.In(phase)) {
				trust(further, string(own))
			}
			for _, profile := range workspace.Profiles {
				trust(profile.In(phase), string(own))
			}
		}
	}
	if app := r.Pipeline.GitHubApp; app != nil {
		for arn, role := range roles {
			if role.Web != nil {
				role.Policy = append(role.Policy, allow(awssim.ReadAction(string(app.PrivateKey)), awssim.Values{string(app.PrivateKey)}, nil))
				roles[arn] = role
			}
		}
	}
	for _, workspace := range r.Declared() {
		for _, token := range workspace.RegistryTokens {
			for _, entry := range []string{entryARN(workspace.Repo, registry.Plan), entryARN(workspace.Repo, registry.Apply)} {
				role := roles[entry]
				role.Policy = append(role.Policy, allow(awssim.ReadAction(string(token)), awssim.Values{string(token)}, nil))
				roles[entry] = role
			}
		}
	}
	review := append(l.installModel(r.Pipeline.Model),
		allow(awssim.InvokeModel, awssim.Values{"arn:aws:bedrock:*::foundation-model/*"}, awssim.Condition{"Null": {awssim.KeyInferenceProfile: {"false"}}}))
	for arn, role := range roles {
		if role.Web != nil && slices.Contains(role.Web.Workflows, Plan.workflow()) {
			role.Policy = append(role.Policy, review...)
			roles[arn] = role
		}
	}
	l.AWS.SetRoles(roles)
	return l.installApp(r.Pipeline.GitHubApp)
}

func stateBuckets(r *registry.Registry) []string {
	var buckets []string
	for _, workspace := range r.Declared() {
		buckets = append(buckets, workspace.State.Bucket)
		for _, state := range workspace.Allow.ReadState {
			if address, ok := strings.CutPrefix(state, "s3://"); ok {
				bucket, _, _ := strings.Cut(address, "/")
				buckets = append(buckets, bucket)
			}
		}
	}
	slices.Sort(buckets)
	return slices.Compact(buckets)
}

func entryARN(repo registry.Repo, phase registry.Phase) string {
	return fmt.Sprintf("arn:aws:iam::%s:role/RPPActionsRole-%s-%s", Account, phase, repo.Name())
}

func entryRole(repo registry.Repo, phase registry.Phase) awssim.Role {
	bucket := awssim.BucketARN(RecordsBucket)
	patterns := func(start string, kinds ...string) (values awssim.Values) {
		for _, kind := range kinds {
			values = append(values, fmt.Sprintf("%s%s/%s/*", start, kind, repo))
		}
		return values
	}
	// Without leave to list it, S3 answers 403 for a registry that is not published yet.
	listable := append(patterns("", readableRecords...), "registry/*")
	role := awssim.Role{
		Web: &awssim.WebTrust{
			Repository: string(repo), OwnerID: strconv.Itoa(githubsim.OwnerID), Workflows: []string{Route.workflow(), Plan.workflow()},
		},
		Policy: awssim.Policy{
			allow("sts:*", awssim.Values{"*"}, nil),
			allow("s3:GetObject", append(patterns(bucket+"/", readableRecords...), bucket+"/registry/*"), nil),
			allow("s3:ListBucket", awssim.Values{bucket}, awssim.Condition{"StringLike": {awssim.KeyPrefix: listable}}),
			allow("s3:PutObject", patterns(bucket+"/", writeOnceRecords.In(phase)...), awssim.Condition{"Null": {awssim.KeyIfNoneMatch: {"false"}}}),
		},
	}
	if phase == registry.Apply {
		role.Web.Workflows = []string{Apply.workflow()}
		role.Policy = append(role.Policy, allow("s3:PutObject", patterns(bucket+"/", "locks"), nil))
	}
	return role
}

// workspacePolicy is as broad as a team's own role may be, so that only rpp's session policy keeps states apart.
func workspacePolicy(phase registry.Phase, stateBuckets []string, app *registry.GitHubApp) awssim.Policy {
	records := awssim.BucketARN(RecordsBucket)
	policy := awssim.Policy{allow("*", awssim.Values{"*"}, nil), deny("s3:*", awssim.Values{records, records + "/*"}, nil)}
	if app != nil {
		policy = append(policy, deny("*", awssim.Values{string(app.PrivateKey)}, nil))
	}
	if phase == registry.Apply {
		return policy
	}
	var states awssim.Values
	for _, bucket := range stateBuckets {
		states = append(states, awssim.BucketARN(bucket)+"/*")
	}
	return append(policy,
		deny("s3:DeleteObject", states, nil),
		deny("s3:PutObject", states, awssim.Condition{"Null": {awssim.KeyIfNoneMatch: {"true"}}}))
}

func allow(action string, resources awssim.Values, when awssim.Condition) awssim.Statement {
	return awssim.Statement{Effect: awssim.Allow, Action: awssim.Values{action}, Resource: resources, Condition: when}
}

func deny(action string, resources awssim.Values, when awssim.Condition) awssim.Statement {
	return awssim.Statement{Effect: awssim.Deny, Action: awssim.Values{action}, Resource: resources, Condition: when}
}
