package iam

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

func add(reg *registry.Registry, name, bucket, role string) *registry.Workspace {
	ws := &registry.Workspace{
		Name:   registry.WorkspaceName(name),
		State:  registry.State{Bucket: bucket, Key: name + ".tfstate"},
		Source: diag.Place{File: "registry.yml", Line: 7},
		Roles: registry.ByPhase[registry.RoleARN]{
			Plan: roleARN(role + "-plan"), Apply: roleARN(role + "-apply"),
		},
	}
	reg.Workspaces[ws.Name] = ws
	return ws
}

func roleARN(name string) registry.RoleARN { return Partition("aws").Role("111111111111", name) }

func example() (*registry.Registry, *registry.Workspace) {
	reg := &registry.Registry{
		Pipeline:   &registry.Pipeline{Bucket: "records"},
		Workspaces: map[registry.WorkspaceName]*registry.Workspace{},
	}
	ws := add(reg, "prod", "storage", "storage")
	add(reg, "dev", "storage", "storage")
	add(reg, "archive", "cold", "storage")
	add(reg, "vpc", "network", "network")
	add(reg, "db", "data", "data")
	ws.Allow.ReadState = []string{"vpc", "s3://legacy/a*.tfstate"}
	ws.Allow.Roles.Plan = []registry.RoleARN{roleARN("dns-read")}
	ws.Profiles = map[string]registry.ByPhase[registry.RoleARN]{"cdn": {Plan: roleARN("cdn-read"), Apply: roleARN("cdn-write")}}
	return reg, ws
}

var patternPart = regexp.MustCompile(`\$\{.\}|.`)

func matchesAny[T ~string](patterns []T, value string) bool {
	return slices.ContainsFunc(patterns, func(pattern T) bool {
		expression := patternPart.ReplaceAllStringFunc(string(pattern), func(part string) string {
			switch {
			case part == "*":
				return ".*"
			case part == "?":
				return "."
			case strings.HasPrefix(part, "${"):
				return regexp.QuoteMeta(part[2:3])
			}
			return regexp.QuoteMeta(part)
		})
		return regexp.MustCompile("^" + expression + "$").MatchString(value)
	})
}

// evaluate follows IAM's order: a denial, else an allowance, else nothing.
func evaluate(t *testing.T, text, action, resource string) Effect {
	t.Helper()
	var policy Policy
	if err := json.Unmarshal([]byte(text), &policy); err != nil {
		t.Fatal(err)
	}
	var verdict Effect
	for _, s := range policy.Statement {
		acts := matchesAny(s.Action, action) || s.NotAction != nil && !matchesAny(s.NotAction, action)
		covers := matchesAny(s.Resource, resource) || s.NotResource != nil && !matchesAny(s.NotResource, resource)
		if acts && covers && verdict != Deny {
			verdict = s.Effect
		}
	}
	return verdict
}

func mustPolicy(t *testing.T, reg *registry.Registry, ws *registry.Workspace, phase registry.Phase) string {
	t.Helper()
	text, err := SessionPolicy(reg, ws, phase)
	if err != nil || len(text) > 2048 {
		t.Fatalf("%d characters, error %v", len(text), err)
	}
	return text
}

const s3 = "arn:aws:s3:::"

func TestSessionReach(t *testing.T) {
	reg, ws := example()
	plan, apply := mustPolicy(t, reg, ws, registry.Plan), mustPolicy(t, reg, ws, registry.Apply)
	for _, c := range []struct {
		action, resource string
		plan, apply      Effect
	}{
		{"ec2:CreateVpc", "*", Allow, Allow},
		{"s3:PutObject", s3 + "storage-logs/x", Allow, Allow},
		{"s3:ListBucket", s3 + "storage", Allow, Allow},
		{"s3:ListBucket", s3 + "network", Allow, Allow},
		{"s3:PutBucketPolicy", s3 + "storage", "", ""},
		{"s3:GetObject", s3 + "storage/prod.tfstate", Allow, Allow},
		{"s3:PutObject", s3 + "storage/prod.tfstate", Deny, Allow},
		{"s3:DeleteObject", s3 + "storage/prod.tfstate", Deny, ""},
		{"s3:GetObject", s3 + "storage/prod.tfstate.tflock", "", Allow},
		{"s3:PutObject", s3 + "storage/prod.tfstate.tflock", Deny, Allow},
		{"s3:DeleteObject", s3 + "storage/prod.tfstate.tflock", Deny, Allow},
		{"s3:GetObject", s3 + "storage/dev.tfstate", "", ""},
		{"s3:GetObject", s3 + "cold/archive.tfstate", "", ""},
		{"s3:GetObject", s3 + "data/db.tfstate", "", ""},
		{"s3:GetObject", s3 + "network/vpc.tfstate", Allow, Allow},
		{"s3:PutObject", s3 + "network/vpc.tfstate", Deny, ""},
		{"s3:GetObject", s3 + "legacy/a*.tfstate", Allow, Allow},
		{"s3:GetObject", s3 + "legacy/all.tfstate", "", ""},
		{"s3:GetObject", s3 + "records/registry.json", "", ""},
		{"s3:PutObject", s3 + "records/registry.json", Deny, ""},
		{"sts:AssumeRole", string(roleARN("dns-read")), Allow, Allow},
		{"sts:AssumeRole", string(roleARN("cdn-read")), Allow, Deny},
		{"sts:AssumeRole", string(roleARN("cdn-write")), Deny, Allow},
		{"sts:AssumeRole", string(roleARN("storage-apply")), Deny, Deny},
	} {
		if p, a := evaluate(t, plan, c.action, c.resource), evaluate(t, apply, c.action, c.resource); p != c.plan || a != c.apply {
			t.Errorf("%s on %s: plan %q, apply %q; want %q, %q", c.action, c.resource, p, a, c.plan, c.apply)
		}
	}
}

func TestALargeRegistryStillFencesWhatTheRoleReaches(t *testing.T) {
	reg, ws := example()
	for i := range 200 {
		name := fmt.Sprint("team", i)
		add(reg, name, name, name)
	}
	text := mustPolicy(t, reg, ws, registry.Plan)
	for _, bucket := range []string{"storage", "cold", "network", "legacy", "records"} {
		if evaluate(t, text, "s3:GetObject", s3+bucket+"/other") == Allow {
			t.Errorf("%s is not restricted", bucket)
		}
	}
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	reg, ws := example()
	for i := range 200 {
		ws.Allow.ReadState = append(ws.Allow.ReadState, fmt.Sprint("s3://legacy/", i))
	}
	_, err := SessionPolicy(reg, ws, registry.Plan)
	if d, ok := errors.AsType[diag.Diagnostic](err); !ok || d.Place != ws.Source || !strings.Contains(d.Fix, "Split prod") {
		t.Errorf("too large: got %v", err)
	}
	for _, entry := range []string{"nobody", "s3://legacy"} {
		ws.Allow.ReadState = []string{entry}
		if _, err := SessionPolicy(reg, ws, registry.Plan); err == nil || !strings.Contains(err.Error(), entry) {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}

func TestAnotherPartitionAndACLIWorkspace(t *testing.T) {
	reg, _ := example()
	ws := add(reg, "gov", "gov", "gov")
	ws.Roles.Apply = PartitionOf("us-gov-west-1").Role("111111111111", "gov")
	ws.State.CLIWorkspace = "blue"
	text := mustPolicy(t, reg, ws, registry.Apply)
	if evaluate(t, text, "s3:PutObject", "arn:aws-us-gov:s3:::gov/env:/blue/gov.tfstate") != Allow ||
		evaluate(t, text, "s3:PutObject", "arn:aws-us-gov:s3:::gov/gov.tfstate") == Allow ||
		evaluate(t, text, "sts:AssumeRole", string(ws.Roles.Apply)) != Deny {
		t.Error(text)
	}
}

func TestEntryRoleName(t *testing.T) {
	if got := EntryRoleName("acme/infra", registry.Plan); got != "RPPActionsRole-plan-infra" {
		t.Error(got)
	}
	long := registry.Repo("acme/" + strings.Repeat("x", 99))
	one, other := EntryRoleName(long+"a", registry.Apply), EntryRoleName(long+"b", registry.Apply)
	if one == other || len(one) != 64 || !regexp.MustCompile(`^RPPActionsRole-apply-x+=\w+$`).MatchString(one) {
		t.Error(one, other)
	}
}
