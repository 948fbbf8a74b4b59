package registry

import (
	"strings"
	"testing"
)

func TestProfileWithOneRole(t *testing.T) {
	const (
		reader = "arn:aws:iam::222222222222:role/reader"
		own    = "arn:aws:iam::111111111111:role/storage-"
	)
	load := func(profiles string) (*Registry, string) {
		reg, found := Load(write(t, map[string]string{"registry.yaml": head +
			"  app: {profiles: " + profiles + "}\n  dns: {team: network, profiles: {audit: {plan: '" + reader + "'}}}\n"}))
		return reg, found.String()
	}
	reg, found := load("{audit: {plan: '" + reader + "'}, own: {plan: '" + own + "plan'}}")
	if found != "" {
		t.Fatal(found)
	}
	if profiles := reg.Find("app").Profiles; profiles["audit"].Apply != reader || profiles["own"].Apply != own+"apply" {
		t.Errorf("got %v", profiles)
	}
	for profiles, want := range map[string]string{
		"{audit: {apply: '" + own + "apply'}}":                       "profiles.audit.plan is missing",
		"{audit: {plan: '" + own + "apply'}}":                        "is an apply role",
		"{audit: {plan: '" + reader + "', apply: '" + reader + "'}}": "leave out the profile's apply",
	} {
		if _, found := load(profiles); !strings.Contains(found, want) {
			t.Errorf("%s: want %q, got %q", profiles, want, found)
		}
	}
}
