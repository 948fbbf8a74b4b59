package affected_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/registry"
)

type files = gittest.Files

const (
	backend = "terraform {\n  backend \"s3\" {}\n}\n"
	gone    = gittest.Deleted
	repo    = registry.Repo("acme/infra")
)

var link = gittest.Link

func call(source string) string { return "module \"m\" {\n  source = \"" + source + "\"\n}\n" }

func testRegistry() *registry.Registry {
	reg := &registry.Registry{
		Repos:      map[registry.Repo]registry.RepoSettings{repo: {Ignore: []string{"templates/**"}}},
		Workspaces: map[registry.WorkspaceName]*registry.Workspace{},
	}
	for _, ws := range []*registry.Workspace{
		{Name: "app", Dir: "envs/app", Watch: []string{"data/**/*.csv", "notes"}},
		{Name: "dns", Dir: "envs/app/dns", Engine: registry.OpenTofu},
		{Name: "dev", Dir: "envs/web", VarFiles: []string{"dev.tfvars", "a.auto.tfvars", "../../common.tfvars"}},
		{Name: "prod", Dir: "envs/web", VarFiles: []string{"prod.tfvars"}},
	} {
		if ws.Repo = repo; ws.Engine == "" {
			ws.Engine = registry.Terraform
		}
		reg.Workspaces[ws.Name] = ws
	}
	return reg
}

// begin commits the common tree with more files over it.
func begin(t *testing.T, more files) (*gittest.Checkout, git.Hash) {
	t.Helper()
	tree := files{
		"envs/app/backend.tf": backend, "envs/app/main.tf": call("../../modules/service"),
		"envs/app/dns/backend.tf": backend, "envs/web/backend.tf": backend,
		"modules/service/main.tf": call("../tags"), "modules/tags/main.tf": "", "modules/spare/main.tf": "",
	}
	maps.Copy(tree, more)
	c := gittest.New(t)
	return c, c.Commit(tree)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// brief writes a removed workspace as -name, and an unregistered root as +dir.
func brief(result affected.Result) string {
	var words []string
	for _, ws := range result.Workspaces {
		words = append(words, map[bool]string{true: "-"}[ws.Removed]+string(ws.Name))
	}
	for _, dir := range result.Unregistered {
		words = append(words, "+"+dir)
	}
	return strings.Join(words, " ")
}

func TestBetween(t *testing.T) {
	for name, test := range map[string]struct {
		base, head files
		want       string
	}{
		"own subfolder":          {nil, files{"envs/app/files/a": ""}, "app"},
		"mode":                   {nil, files{"envs/app/backend.tf": gittest.Executable(backend)}, "app"},
		"similar name":           {nil, files{"envs/app2/a.tf": ""}, ""},
		"nested root":            {nil, files{"envs/app/dns/a.tf": ""}, "dns"},
		"markdown":               {nil, files{"envs/app/README.MD": "", "modules/tags/a.md": ""}, ""},
		"module of a module":     {nil, files{"modules/tags/t/a.tpl": ""}, "app"},
		"module deleted":         {nil, files{"modules/tags": gone}, "app"},
		"module unused":          {nil, files{"modules/spare/a.tf": ""}, ""},
		"module cycle":           {files{"modules/tags/main.tf": call("../service")}, files{"modules/tags/a.tf": ""}, "app"},
		"module in JSON":         {files{"envs/web/m.tf.json": `{"module":{"m":{"source":"../../modules/spare"}}}`}, files{"modules/spare/a.tf": ""}, "dev prod"},
		"module by engine":       {files{"envs/app/dns/m.tofu": call("../../../modules/spare"), "envs/web/m.tofu": call("../../modules/spare")}, files{"modules/spare/a.tf": ""}, "dns"},
		"module computed":        {files{"envs/web/m.tf": call("../../modules/${var.x}")}, files{"modules/spare/a.tf": ""}, "dev prod"},
		"module downloaded":      {files{"envs/web/m.tf": call("git::https://example.com/m?ref=${var.x}")}, files{"modules/spare/a.tf": ""}, ""},
		"module behind a link":   {files{"envs/web/m.tf": call("../../now"), "now": link("modules/service")}, files{"modules/tags/a.tf": ""}, "app dev prod"},
		"link on the way":        {files{"envs/web/m.tf": call("../../now"), "now": link("modules/service")}, files{"now": link("modules/spare")}, "dev prod"},
		"call in a linked file":  {files{"envs/web/m.tf": link("../../m.md"), "m.md": call("../../modules/spare")}, files{"modules/spare/a.tf": ""}, "dev prod"},
		"linked file":            {files{"envs/app/m.tf": link("../../m.md"), "m.md": ""}, files{"m.md": "#"}, "app"},
		"linked folder":          {files{"envs/app/l": link("../../x"), "x/l": link("../y")}, files{"y": ""}, "app"},
		"odd links":              {files{"envs/app/a.tf": link("a.tf"), "envs/app/b": link("/x"), "envs/app/c": link(".")}, files{"envs/web/a.tf": ""}, "dev prod"},
		"own var file":           {nil, files{"envs/web/prod.tfvars": ""}, "prod"},
		"outer var file":         {nil, files{"common.tfvars": ""}, "dev"},
		"automatic var file":     {nil, files{"envs/web/a.auto.tfvars": ""}, "dev prod"},
		"new version file":       {nil, files{".terraform-version": "1.11.4"}, "app dev prod"},
		"other engine's version": {nil, files{"envs/.opentofu-version": "1.11.4"}, "dns"},
		"nearer version file":    {files{"envs/web/.terraform-version": "1.11.4"}, files{".terraform-version": "1.12.0"}, "app"},
		"version file deleted":   {files{"envs/.terraform-version": "1.11.4"}, files{"envs/.terraform-version": gone}, "app dev prod"},
		"linked version file":    {files{"envs/.terraform-version": link("../v"), "v": "1.11.4"}, files{"v": "1.12.0"}, "app dev prod"},
		"watch":                  {nil, files{"data/eu/a.csv": ""}, "app"},
		"watch misses":           {nil, files{"data/eu/a.txt": ""}, ""},
		"watched folder":         {nil, files{"notes/a.md": ""}, "app"},
		"syntax error":           {files{"envs/app/a.tf": "resource {{"}, files{"envs/web/a.tf": "}", "modules/tags/a.tf": ""}, "app dev prod"},
		"removed":                {files{"envs/web/README.md": ""}, files{"envs/web/backend.tf": gone}, "-dev -prod"},
		"new root":               {nil, files{"envs/new/a.tf": "terraform {\n cloud {}\n}"}, "+envs/new"},
		"new nested root":        {nil, files{"envs/app/new/a.tf": backend}, "+envs/app/new"},
		"new broken root":        {nil, files{"envs/new/a.tf": backend + "{"}, "+envs/new"},
		"root untouched":         {files{"old/a.tf": backend}, files{"old/README.md": ""}, ""},
		"root deleted":           {files{"old/a.tf": backend}, files{"old": gone}, ""},
		"root ignored":           {nil, files{"templates/a.tf": backend, "templates/x/a.tf": backend}, ""},
		"module with a backend":  {nil, files{"modules/tags/a.tf": backend}, "app"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, base := begin(t, test.base)
			head, reg := c.Commit(test.head), testRegistry()
			analysis := affected.New(c.Open(), reg, repo)
			result := must(analysis.Between(t.Context(), base, head))
			if got := brief(result); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			// The gate relies on the two agreeing: exactly the affected workspaces have new inputs.
			for _, ws := range reg.All() {
				before, after := must(analysis.Inputs(t.Context(), base, ws)), must(analysis.Inputs(t.Context(), head, ws))
				hit := slices.ContainsFunc(result.Workspaces, func(w affected.Workspace) bool { return w.Name == ws.Name })
				if !after.WholeTree && (before != after) != hit {
					t.Errorf("%s: affected is %v, but its inputs went from %v to %v", ws.Name, hit, before, after)
				}
			}
		})
	}
}

func TestAmongGivesTheChain(t *testing.T) {
	c, base := begin(t, nil)
	head, reg := c.Commit(files{"modules/tags/a.tf": "", "envs/app/a.tf": "", "envs/web/a.tf": "", "new/a.tf": backend}), testRegistry()
	result := must(affected.New(c.Open(), reg, repo).Among(t.Context(), base, head, []*registry.Workspace{reg.Find("app")}))
	want := []string{
		"envs/app/a.tf changed in the workspace's folder",
		"modules/tags/a.tf changed: app calls modules/service, which calls modules/tags",
	}
	if brief(result) != "app" || !slices.Equal(result.Workspaces[0].Reasons, want) {
		t.Errorf("got %+v", result)
	}
}

func TestBehind(t *testing.T) {
	c, start := begin(t, nil)
	head := c.Commit(files{"envs/app/spare.tf": call("../../modules/spare")})
	c.Git("checkout", "--quiet", "--detach", string(start))
	base := c.Commit(files{
		"modules/spare/a.tf": "", "modules/tags/main.tf": call("../new"), "modules/new/a.tf": "",
		"envs/web/a.tf": "", "envs/app/other/a.tf": backend, "envs/app/README.md": "",
	})
	reg := testRegistry()
	analysis := affected.New(c.Open(), reg, repo)
	want := []string{"modules/new/a.tf", "modules/spare/a.tf", "modules/tags/main.tf"}
	if got := must(analysis.ChangedOn(t.Context(), base, head, reg.Find("app"))); !slices.Equal(got, want) {
		t.Errorf("behind by %q, want %q", got, want)
	}
	if got := brief(must(analysis.Between(t.Context(), base, head))); got != "app" {
		t.Errorf("the base's changes were counted: %q", got)
	}
}

func TestInputsAreTheWholeTreeWhenUnbounded(t *testing.T) {
	c, _ := begin(t, nil)
	reg := testRegistry()
	reg.Find("app").Allow.Programs.Any = true
	analysis := affected.New(c.Open(), reg, repo)
	for _, test := range []struct {
		name, code string
		want       bool
	}{
		{"a.tf", "resource \"terraform_data\" \"external\" {\n input = \"file(x)...\"\n}\n" + call("../spare"), false},
		{"a.tf.json", `{"module":{"m":{"source":"../spare"}}}`, false},
		{"a.tf", "resource \"a\" \"b\" {\n provisioner \"local-exec\" {}\n}", true},
		{"a.tf", "check \"c\" {\n data \"external\" \"b\" {}\n}", true},
		{"a.tf", "provider \"helm\" {\n kubernetes = { exec = {} }\n}", true},
		{"a.tf", "provider \"kubernetes\" {\n dynamic \"exec\" {}\n}", true},
		{"a.tf", `locals { a = [for f in data.a.b.x : filesha256(f)] }`, true},
		{"a.tf", `locals { a = "../x.zip" }`, false},
		{"a.tf", `locals { a = file("${path.module}/../../x/${terraform.workspace}") }`, false},
		{"a.tf", `resource "aws_cloudwatch_event_rule" "a" { source = aws_x.y.id }`, false},
		{"a.tf", `data "archive_file" "a" { source_dir = var.x }`, true},
		{"a.tf", "resource {{", true},
		{"a.tf", link("../../../outside"), true},
		{"a.tf", call("../../../outside"), true},
		{"a.tf", call("${var.x}"), true},
		{"a.tf", call("acme/vpc/aws"), true},
		{"a.tf.json", `{"resource":{"a":{"b":{"provisione\u0072":{}}}}}`, true},
		{"a.tf.json", `{"locals":{"a":"${file(var.x)}"}}`, true},
	} {
		change := files{"modules/tags/a.tf": gone, "modules/tags/a.tf.json": gone}
		change["modules/tags/"+test.name] = test.code
		got := must(analysis.Inputs(t.Context(), c.Commit(change), reg.Find("app")))
		if got.WholeTree != test.want || (got.Hash == c.Git("rev-parse", "HEAD^{tree}")) != test.want {
			t.Errorf("%q: %+v", test.code, got)
		}
	}
}

func TestAnUnreadableFileIsAnError(t *testing.T) {
	c, base := begin(t, nil)
	head := c.Commit(files{"modules/tags/a.tf": ""})
	blob := c.Git("rev-parse", "HEAD:modules/service/main.tf")
	if err := os.Remove(filepath.Join(c.Dir, ".git", "objects", blob[:2], blob[2:])); err != nil {
		t.Fatal(err)
	}
	if result, err := affected.New(c.Open(), testRegistry(), repo).Between(t.Context(), base, head); err == nil {
		t.Errorf("answered %+v", result)
	}
}

func TestOnlyCodeThatIsNoInputIsForeign(t *testing.T) {
	c, _ := begin(t, nil)
	reg := testRegistry()
	analysis := affected.New(c.Open(), reg, repo)
	foreign := func(change files) (names []string) {
		commit := c.Commit(change)
		isUnused := must(analysis.UnusedCode(t.Context(), commit, reg.Find("app")))
		for entry := range must(c.Open().Tree(t.Context(), commit)).Walk(".") {
			if isUnused(entry) {
				names = append(names, entry.Path)
			}
		}
		return names
	}
	got := foreign(files{"elsewhere/main.tf": "", "elsewhere/data.json": "{}", "elsewhere/read.tf": "", "modules/tags/a.tf": `locals { a = file("${path.module}/../../elsewhere/read.tf") }`})
	for name, want := range map[string]bool{"elsewhere/main.tf": true, "elsewhere/data.json": false, "elsewhere/read.tf": false, "modules/tags/a.tf": false} {
		if slices.Contains(got, name) != want {
			t.Errorf("%s: foreign should be %v", name, want)
		}
	}
	if got := foreign(files{"modules/tags/a.tf": `locals { a = file(data.a.b.path) }`}); len(got) > 0 {
		t.Errorf("any file may be an input, and %v are foreign", got)
	}
}
