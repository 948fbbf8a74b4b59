package registry

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// published gives the registry as a job reads it.
func published(t *testing.T, registry *Registry) *Registry {
	t.Helper()
	data, err := json.Marshal(registry)
	read := &Registry{}
	if err != nil || json.Unmarshal(data, read) != nil {
		t.Fatal(err)
	}
	return read
}

// Registries and folders are made of few words, so that names and keys collide whenever they can.
func TestNoFolderTakesAnothersNameOrState(t *testing.T) {
	random := rand.New(rand.NewPCG(16, 1))
	pick := func(among ...string) string { return among[random.IntN(len(among))] }
	word := func() string { return pick("a", "b", "a-b", "b-a", "a-a") }
	var folders []string
	for _, first := range []string{"a", "b", "A", "a.tflock", "x"} {
		folders = append(folders, first, first+"-a", first+"-b", first+"-a-b", first+"_a")
	}
	valid, made, refused := 0, 0, 0
	for range 1500 {
		text := head
		for _, name := range random.Perm(6)[:2+random.IntN(2)] {
			dir, keys := pick("p/*", "q/*", "p/*", "p/"+word(), "r"), []string{"{name}", "{dir}", word() + "/{entry}", "{name}/" + word()}
			if strings.Contains(dir, "*") {
				keys = append(keys, word()+"/{folder}", "{folder}/"+word(), "{folder}")
			} else {
				keys = append(keys, word()+"/"+word(), word()+"/a.tflock")
			}
			key, environments := pick(keys...), pick("[]", "[]", "[a]", "[a, b]", "[b, a-b]")
			if environments != "[]" {
				key = pick("{env}/"+key, key+"/{env}", key+"-{env}", key)
			}
			text += fmt.Sprintf("  %s: {dir: %q, state: {key: %q}, environments: %s}\n", []string{"a", "b", "a-a", "a-b", "b-a", "A-a-b"}[name], dir, key, environments)
		}
		loaded, _ := load(t, text+"environments: {a: {}, b: {}, a-b: {}}\n")
		if loaded == nil {
			continue
		}
		valid++
		registry := published(t, loaded)
		all := registry.All()
		for _, folder := range folders {
			for _, dir := range []string{"p/" + folder, "q/" + folder} {
				own, err := registry.Matching("acme/infra", dir)
				if all, made = append(all, own...), made+len(own); err != nil {
					refused++
				}
			}
		}
		taken := map[string]*Workspace{}
		for _, w := range all {
			for _, claim := range []string{"name " + strings.ToLower(string(w.Name)), "key " + w.State.ObjectKey(), "key " + w.State.LockKey()} {
				if other := taken[claim]; other != nil {
					t.Fatalf("%s in %s and %s in %s have the %s:\n%s", w.Name, w.Dir, other.Name, other.Dir, claim, text)
				}
				taken[claim] = w
			}
			if registry.Find(strings.ToUpper(string(w.Name))) != w || registry.Workspace(w.Name) != w || registry.StateOwner("states", w.State.Key) != w {
				t.Fatalf("%s in %s is not found again:\n%s", w.Name, w.Dir, text)
			}
			for _, pattern := range registry.Patterns {
				inIAM := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(asGlob(pattern.State.Key)), `\*`, ".*") + "$")
				if inIAM.MatchString(w.State.Key) && w.Pattern != pattern.Name && !pattern.gives(w) {
					t.Fatalf("IAM would give %s the state of %s:\n%s", pattern.Name, w.Name, text)
				}
			}
		}
	}
	if valid < 300 || valid > 1200 || made < 3000 || refused < 1000 {
		t.Errorf("%d valid registries made %d workspaces and refused %d folders, which proves too little", valid, made, refused)
	}
}

func TestWhatAPatternMakesOfAFolder(t *testing.T) {
	loaded, found := load(t, head+`
  svc: {dir: "services/*/{env}", state: {key: "s/{folder}/{env}"}, environments: {dev: {}, prod: {promote_from: ["{entry}-dev"]}}}
  payments: {team: network, dir: services/payments/dev, state: {key: s/payments/dev}}
  svc-old-dev: {dir: old}
  reader: {allow: {read_state: [SVC-search-prod]}}
environments: {dev: {}, prod: {}}
repos: {acme/infra: {ignore: ["services/template/*"]}}
`)
	if loaded == nil {
		t.Fatal(found)
	}
	registry := published(t, loaded)
	for dir, want := range map[string]string{
		"services/billing/prod":                        "svc-billing-prod s/billing/prod [svc-billing-dev]",
		"services/search/prod":                         "svc-search-prod s/search/prod [svc-search-dev]",
		"services/payments/dev":                        "",
		"services/template/dev":                        "",
		"services/a/b/dev":                             "",
		"services/Billing/dev":                         "lower-case letters",
		"services/old/dev":                             "that is the name of old",
		"services/old/prod":                            "would rely on svc-old-dev",
		"services/payments/prod":                       "would rely on svc-payments-dev",
		"services/" + strings.Repeat("a", 95) + "/dev": "more than 100 characters",
	} {
		made, err := registry.Matching("acme/infra", dir)
		got := ""
		if err != nil {
			got = err.Error()
		} else if len(made) > 0 {
			got = fmt.Sprint(made[0].Name, " ", made[0].State.Key, " ", made[0].PromoteFrom)
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
	if registry.Find("svc-payments-dev") != nil || registry.Find("svc-{folder}-dev") != nil || registry.Workspaces["svc-search-dev"] == nil {
		t.Error("a name finds the wrong workspace")
	}
}

func TestAPatternKeepsItsStar(t *testing.T) {
	if loaded, found := load(t, head+`  svc: {dir: "q/*/../z", state: {key: "s/{folder}"}}`); loaded != nil || !strings.Contains(fmt.Sprint(found), "whatever * stands for") {
		t.Errorf("got %v", found)
	}
}
