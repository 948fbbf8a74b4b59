package registry

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheEstateSample(t *testing.T) {
	registry, found := load(t, readFile(t, "testdata/estate.yaml"))
	got, err := json.MarshalIndent(registry, "", "  ")
	if err != nil || len(found) > 0 || string(got)+"\n" != readFile(t, "testdata/estate.json") {
		t.Errorf("%v\n%s%s", err, found, got)
	}
}

func TestTheNearestValueWins(t *testing.T) {
	layers := []string{"defaults", "teams.storage.defaults", "environments.prod", "workspaces.shop", "workspaces.shop.environments.prod"}
	for nearest := range layers {
		given := make([]any, len(layers))
		for i := range layers {
			if given[i] = ""; i <= nearest {
				given[i] = fmt.Sprintf("params: {p: layer%d}, ", i)
			}
		}
		content := fmt.Sprintf(`version: 1
defaults: {%s repo: acme/infra, state: {bucket: states, key: "{p}", region: us-east-1, kms_key: alias/k}, roles: {plan: "arn:aws:iam::111111111111:role/p", apply: "arn:aws:iam::111111111111:role/a"}}
teams: {storage: {members: [storage-dev], defaults: {%s environments: [dev]}}}
environments: {dev: {}, prod: {%s}}
workspaces: {shop: {%s team: storage, dir: shop, environments: {Prod: {%s}}}}`, given...)
		sources, found := LoadSources(filepath.Join(write(t, map[string]string{"r.yaml": content}), "r.yaml"))
		if sources == nil {
			t.Fatal(found)
		}
		shop := sources.Workspaces["shop-prod"]
		values := sources.Values(shop)
		if last := values[len(values)-1]; len(sources.Workspaces) != 1 || shop.State.Key != fmt.Sprint("layer", nearest) || last.From != layers[nearest] {
			t.Errorf("%s: got %s from %s", layers[nearest], shop.State.Key, last.From)
		}
	}
}

// Each text follows head, whose last line is 12.
func TestEstateRefusals(t *testing.T) {
	const stages = "\nenvironments: {dev: {}, prod: {}, pre-prod: {}}"
	const svc = `  svc: {dir: "services/*", state: {key: "s/{folder}"}`
	for text, want := range map[string]string{
		"  a: {environments: [prd]}" + stages:                                                                          `:13: error: a: environments names the unknown environment "prd"`,
		"  a: {environments: dev}" + stages:                                                                            "must be a list or a map",
		"  a: {environments: {dev: {environments: []}}}" + stages:                                                      `unknown field "environments"`,
		"  a: {environments: [dev]}\n  A-dev: {}" + stages:                                                             ":14: error: \"A-dev\" differs only by case",
		"  a: {var_files: ['{env}.tfvars']}":                                                                           "uses {env}, which has no value",
		"  a: {var_files: ['{folder}.tfvars']}":                                                                        "whose dir is a pattern",
		"  a: {params: {Env: x}}":                                                                                      "would redefine a placeholder",
		"  a: {params: {p: '*'}, dir: 'a/{p}'}":                                                                        "is not plain text",
		"  a: {params: {p: '{q}', q: x}, dir: '{p}'}":                                                                  "one param cannot use another",
		"  a: {dir: '{p}'}\n  b: {params: {p: x}}":                                                                     ":13: error: a: dir uses {p}",
		"  a: {params: {account: 1}, dir: '{acount}'}":                                                                 `Did you mean "{account}"?`,
		"  a:\n    allow: {roles: {plan: ['arn:aws:iam::{n}:role/r']}}\n    params: {n: 123}":                          ":15: error",
		"  a:\n    allow: {roles: {plan: ['arn:aws:iam:{n}:role/r']}}\n    params: {n: 111111111111}":                  ":14: error",
		"  a: {vars: {size: '<fill in: the size>'}}":                                                                   "is still a gap",
		"  a: {runner: large}":                                                                                         "unknown runner",
		"  a: {registry_tokens: {'https://example.com': 'arn:aws:ssm:us-east-1:111111111111:parameter/p'}}":            "is not a registry's host",
		"  a: {state: {roles: {plan: 'arn:aws:iam::111111111111:role/r'}}}":                                            "state.roles.apply is missing",
		"  a: {state: {roles: {plan: 'arn:aws:iam::111111111111:role/r', apply: 'arn:aws:iam::111111111111:role/R'}}}": "is an apply role",
		"  a: {state: {roles: {plan: 'arn:aws:iam::111111111111:role/r', apply: 'arn:aws:iam::111111111111:role/storage-apply'}}}": "is a backend's role",

		"  a: {dir: 'a/*/*'}":                                             "is no pattern that rpp takes",
		"  a: {dir: 'a/b*'}":                                              "is no pattern that rpp takes",
		"  a: {dir: '../*'}":                                              "leads outside",
		"  a: {dir: 'a/*', state: {key: one}}":                            "is the same for every folder",
		svc + ", emergency: '{folder}'}":                                  "emergency cannot depend on the folder",
		svc + ", params: {p: '{entry}'}, allow: {modules: ['x/{p}']}}":    "allow.modules cannot depend on the folder",
		svc + ", roles: {plan: 'arn:aws:iam::111111111111:role/{name}'}}": "roles.plan cannot depend on the folder",
		svc + ", secrets: {plan: {A: 'arn:aws:ssm:us-east-1:111111111111:parameter/{dir}'}}}":        "cannot depend on the folder",
		svc + ", allow: {read_state: ['s3://other/{folder}']}}":                                      "is no workspace of this entry",
		svc + ", allow: {read_state: ['db-{folder}']}}\n  db: {dir: 'db/*'}":                         "is no workspace of this entry",
		svc + ", depends_on: ['{folder}']}":                                                          "unknown workspace",
		svc + "}\n  a: {state: {key: s/deep/er.tfstate}}":                                            "also matches the state of a ",
		svc + "}\n  a: {dir: services/a, state: {key: s/b}}":                                         "also matches the state of a ",
		svc + "}\n  a: {repo: acme/other, dir: services/a, state: {key: s/a}}":                       "also matches the state of a ",
		svc + "}\n  db: {dir: 'db/*', state: {key: '{folder}/db'}}":                                  "also matches the state of svc-{folder}",
		svc + "}\n  svc-db: {dir: 'db/*'}":                                                           "workspaces of the same name",
		"  a: {dir: 'a/*', state: {key: '{env}/{folder}'}, environments: [prod, pre-prod]}" + stages: "workspaces of the same name",
		svc + "}\n  a: {depends_on: [svc-a.b]}":                                                      "unknown workspace",
	} {
		_, found := load(t, head+text+"\n")
		wantOne(t, found, want)
	}
}

func TestFilesMayEachDeclareAnEnvironment(t *testing.T) {
	files := map[string]string{"a.yaml": head + "  a: {environments: [prod]}\nenvironments: {prod: {}}", "b.yaml": "environments: {prod: {approvals: 2}}"}
	if registry, found := Load(write(t, files)); registry == nil || registry.Workspaces["a-prod"].Approvals != 2 {
		t.Errorf("got %s", found)
	}
	files["a.yaml"] = strings.Replace(files["a.yaml"], "prod: {}", "prod: {approvals: 1}", 1)
	_, found := Load(write(t, files))
	wantOne(t, found, "is defined twice")
}
