package iam

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

// estate makes 1,500 workspaces of 30 teams in one repository and one bucket. Each part of a layout may hold {name},
// {team}, {account} and {hash}.
func estate(role, key string) *registry.Registry {
	reg := &registry.Registry{
		Pipeline:   &registry.Pipeline{Repo: "acme/rpp", Ref: "refs/heads/main", OwnerID: 1, Account: "999999999999", Region: "us-east-1", Bucket: "records"},
		Workspaces: map[registry.WorkspaceName]*registry.Workspace{},
	}
	for i := range 1500 {
		name := fmt.Sprintf("service-%04d", i)
		fill := strings.NewReplacer("{name}", name, "{team}", fmt.Sprintf("team%02d", i%30), "{account}", fmt.Sprint(100000000000+i),
			"{hash}", fmt.Sprintf("%.8x", sha256.Sum256([]byte(name)))).Replace
		arn := func(phase string) registry.RoleARN {
			return registry.RoleARN("arn:aws:iam::" + fmt.Sprintf(fill(role), phase))
		}
		reg.Workspaces[registry.WorkspaceName(name)] = &registry.Workspace{
			Name: registry.WorkspaceName(name), Repo: "acme/infra", Roles: registry.ByPhase[registry.RoleARN]{Plan: arn("plan"), Apply: arn("apply")},
			State: registry.State{Bucket: "states", Key: fill(key), Region: "us-east-1", KMSKey: fill("alias/{team}")},
		}
	}
	return reg
}

func matchesPattern(pattern, name string) bool {
	start, end, wild := strings.Cut(pattern, "*")
	rest, starts := strings.CutPrefix(name, start)
	return pattern == name || wild && starts && strings.HasSuffix(rest, end)
}

func grants(policy Policy, action Action, resource string) bool {
	return slices.ContainsFunc(policy.Statement, func(s Statement) bool {
		return s.Effect == Allow && slices.Contains(s.Action, action) &&
			slices.ContainsFunc(s.Resource, func(r Resource) bool { return matchesPattern(string(r), resource) })
	})
}

func TestLargeEstatesFitAndStayApart(t *testing.T) {
	ownBuckets := estate("{account}:role/%s", "{name}.tfstate")
	for name, ws := range ownBuckets.Workspaces {
		ws.State.Bucket = string(name)
	}
	for name, reg := range map[string]*registry.Registry{
		"a pair for each team":      estate("111111111111:role/{team}-%s", "{name}/terraform.tfstate"),
		"one pair for all":          estate("111111111111:role/all-%s", "{name}/terraform.tfstate"),
		"a pair for each workspace": estate("111111111111:role/{name}-%s", "{name}/terraform.tfstate"),
		"the phase first":           estate("111111111111:role/%s-{hash}", "{hash}"+"/state"),
		"an account each":           ownBuckets,
	} {
		t.Run(name, func(t *testing.T) {
			in, found := Design(reg)
			if in == nil {
				t.Fatal(found)
			}
			for _, bucket := range append(in.StateBuckets, in.Records) {
				if size := bucket.Policy.size(); size > 20480 {
					t.Errorf("%s: %d characters", bucket.Name, size)
				}
			}
			all := reg.All()
			for i, role := range in.Roles {
				if role.Trust.size() > 2048 || role.Policy.size() > 10240 {
					t.Errorf("%s: %d and %d characters", role.ARN, role.Trust.size(), role.Policy.size())
				}
				if role.Kind == WorkspaceRole && len(in.Roles) > 100 && i%101 != 0 {
					continue
				}
				for _, ws := range all {
					state, own := "arn:aws:s3:::"+ws.State.Bucket+"/"+ws.State.Key, ws.Roles.In(role.Phase) == role.ARN
					writes := own && role.Phase == registry.Apply
					if grants(role.Policy, GetObject, state) != own || grants(role.Policy, PutObject, state) != writes ||
						grants(role.Policy, DeleteObject, state+".tflock") != writes || grants(role.Policy, DeleteObject, state) {
						t.Fatalf("%s is wrong about %s", role.ARN, state)
					}
					for _, phase := range phases {
						if grants(role.Policy, AssumeRole, string(ws.Roles.In(phase))) != (role.Kind == EntryRole && role.Phase == phase) {
							t.Fatalf("%s is wrong about %s", role.ARN, ws.Roles.In(phase))
						}
					}
				}
			}
		})
	}
}

func TestWhatCannotFitSaysWhatToSplit(t *testing.T) {
	tangled := estate("111111111111:role/{hash}-%s", "{name}.tfstate")
	halves := estate("111111111111:role/a-%s", "{hash}.tfstate")
	for i, ws := range tangled.All() {
		// Nothing in a name tells a plan role from an apply role.
		for _, role := range []*registry.RoleARN{&ws.Roles.Plan, &ws.Roles.Apply} {
			*role = registry.RoleARN(fmt.Sprintf("arn:aws:iam::111111111111:role/%.8x", sha256.Sum256([]byte(*role))))
		}
		if i%2 == 0 {
			halves.Workspaces[ws.Name].Roles.Apply = "arn:aws:iam::111111111111:role/b-apply"
		}
	}
	for want, reg := range map[string]*registry.Registry{
		"Split acme/infra into several":       tangled,
		"Split its 750 workspaces":            halves,
		"one pair of roles under state.roles": estate("{account}:role/%s", "{name}.tfstate"),
	} {
		if in, found := Design(reg); in != nil || !strings.Contains(found.String(), want) {
			t.Errorf("want an error with %q, got:\n%s", want, found)
		}
	}
}

func TestPatternsCoverTheirOwnAndNothingKnown(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var known, own []string
		for range 30 {
			name := "bucket/"
			for range 1 + random.IntN(5) {
				name += string("ab/"[random.IntN(3)])
			}
			if known = append(known, name); random.IntN(2) == 0 {
				own = append(own, name)
			}
		}
		listed := (&nameCompactor{known: known, maxNames: 1}).list(own)
		for _, name := range append(known, "other/a") {
			if slices.ContainsFunc(listed, func(pattern string) bool { return matchesPattern(pattern, name) }) != slices.Contains(own, name) {
				t.Fatalf("%q for %q is wrong about %s", listed, own, name)
			}
		}
	}
}

func TestDesignRefuses(t *testing.T) {
	for want, spoil := range map[string]func(*registry.Registry, *registry.Workspace){
		"no pipeline section": func(reg *registry.Registry, _ *registry.Workspace) { reg.Pipeline = nil },
		"the records bucket":  func(_ *registry.Registry, ws *registry.Workspace) { ws.State.Bucket = "records" },
		"is not a state": func(_ *registry.Registry, ws *registry.Workspace) {
			ws.Allow.ReadState = []string{"s3://records/plans/x"}
		},
		"spells a role": func(_ *registry.Registry, ws *registry.Workspace) {
			ws.Roles.Plan = "arn:aws:iam::111111111111:role/ci/All-plan"
		},
	} {
		reg := estate("111111111111:role/all-%s", "{name}")
		spoil(reg, reg.Workspaces["service-1499"])
		if in, found := Design(reg); in != nil || !strings.Contains(found.String(), want) {
			t.Errorf("want an error with %q, got:\n%s", want, found)
		}
	}
}

func TestAPatternsStateRolesShutNoRoleOutOfItsOwnState(t *testing.T) {
	reg := estate("111111111111:role/%s", "services/{name}.tfstate")
	own := reg.Workspaces["service-0000"]
	pattern := *own
	pattern.Name, pattern.State.Key = "svc-"+registry.FolderMark, "services/"+registry.FolderMark+".tfstate"
	pattern.State.Roles = registry.ByPhase[registry.RoleARN]{Plan: "arn:aws:iam::111111111111:role/reader", Apply: "arn:aws:iam::111111111111:role/writer"}
	reg.Workspaces, reg.Patterns = map[registry.WorkspaceName]*registry.Workspace{own.Name: own}, map[registry.WorkspaceName]*registry.Workspace{pattern.Name: &pattern}
	design, found := Design(reg)
	if design == nil {
		t.Fatal(found)
	}
	for _, role := range design.Roles {
		for _, s := range role.Policy.Statement {
			if role.ARN == own.Roles.Apply && s.Effect == Deny && slices.ContainsFunc(s.Resource, func(r Resource) bool { return matchesPattern(string(r), "arn:aws:s3:::states/"+own.State.Key) }) {
				t.Errorf("%s is denied its own state: %v", role.ARN, s)
			}
		}
	}
}
