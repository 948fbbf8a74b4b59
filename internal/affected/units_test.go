package affected_test

import (
	"testing"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestUnits(t *testing.T) {
	const include = "include {\n  path = find_in_parent_folders()\n}\n"
	from := func(source string) string { return include + "terraform {\n  source = " + source + "\n}\n" }
	service := from(`"../../modules//service"`)
	for name, c := range map[string]struct {
		unit       string
		base, head files
		want       string
		wholeTree  bool
	}{
		"a module that the source calls": {service, nil, files{"modules/tags/a.tf": ""}, "unit", false},
		"one beside it":                  {service, nil, files{"modules/spare/a.tf": ""}, "", false},
		"a nearer file":                  {service + `inputs = { a = file(find_in_parent_folders("a.txt")) }`, files{"a.txt": ""}, files{"live/a.txt": ""}, "unit", false},
		"a file that a link leads to":    {service + `inputs = { a = file("../a.txt") }`, files{"live/a.txt": link("../b.txt"), "b.txt": ""}, files{"b.txt": "b"}, "unit", false},
		"a file that an input names":     {from(`"github.com/acme/m"`) + `inputs = { a = "${get_repo_root()}/code" }`, nil, files{"code/a.py": ""}, "unit", false},
		"one in inputs that are unknown": {from(`"github.com/acme/m"`) + `inputs = merge(jsondecode(get_aws_account_id()), { a = "${get_repo_root()}/code" })`, nil, files{"code/a.py": ""}, "unit", false},
		"one in a -var": {
			from("\"github.com/acme/m\"\nextra_arguments \"v\" {\ncommands = [\"plan\"]\narguments = [\"-var\", \"a=${get_repo_root()}/code\"]\n}"), nil, files{"code/a.py": ""}, "unit", false,
		},
		"the top, given to a download":      {from(`"github.com/acme/m"`) + `inputs = { a = get_repo_root() }`, nil, files{"code/a.py": ""}, "", true},
		"a module that its subfolder calls": {service, files{"live/unit/own.tf": call("./sub"), "live/unit/sub/a.tf": call("../../spare")}, files{"modules/spare/a.tf": ""}, "unit", false},
		"a file that the module reads": {
			service + `inputs = { name = "a" }`, files{"modules/service/r.tf": "variable \"name\" {}\nlocals { a = file(\"../../data/${var.name}.json\") }"}, files{"data/a.json": ""}, "unit", false,
		},
		"one that another input would choose": {
			service + `inputs = { name = "b" }`, files{"modules/service/r.tf": "variable \"name\" { default = \"a\" }\nlocals { a = file(\"../../data/${var.name}.json\") }"}, files{"data/a.json": ""}, "", false,
		},
		"a module that its own code calls": {service, files{"live/unit/own.tf": call("../spare")}, files{"modules/spare/a.tf": ""}, "unit", false},
		"a dependency's file":              {service + `dependency "d" { config_path = "../other" }`, files{"live/other/terragrunt.hcl": include}, files{"live/other/a.tf": ""}, "+live/other", false},
		"a script":                         {service + `inputs = { a = run_cmd("sh", "../run.sh") }`, files{"live/run.sh": ""}, files{"live/run.sh": "id"}, "unit", true},
		"an unknown path":                  {service + `inputs = { a = file(get_aws_account_id()) }`, nil, files{"a.txt": ""}, "", true},
		"an unknown source":                {from(`"../${get_aws_account_id()}"`), nil, files{"modules/spare/a.tf": ""}, "unit", false},
		"a source with a backend block":    {service, nil, files{"modules/service/backend.tf": backend}, "unit", false},
		"the included file is no unit":     {service, nil, files{"live/terragrunt.hcl": "\n"}, "unit", false},
		"its removal":                      {service, nil, files{"live/unit/terragrunt.hcl": gone}, "-unit", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkout, _ := begin(t, files{"live/terragrunt.hcl": "", "live/unit/terragrunt.hcl": c.unit})
			base := checkout.Commit(c.base)
			head, clone := checkout.Commit(c.head), must(git.Open(t.Context(), checkout.Dir))
			defer clone.Close()
			ws := &registry.Workspace{Name: "unit", Repo: repo, Dir: "live/unit", Engine: registry.Terraform, Terragrunt: true}
			analysis := affected.New(clone, &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{"unit": ws}}, repo)
			if got := brief(must(analysis.Between(t.Context(), base, head))); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			before, after := must(analysis.Inputs(t.Context(), base, ws)), must(analysis.Inputs(t.Context(), head, ws))
			if changes := c.wholeTree || c.want == "unit" || c.want == "-unit"; (before != after) != changes || c.wholeTree && !before.WholeTree {
				t.Errorf("its inputs go from %v to %v", before, after)
			}
		})
	}
}
