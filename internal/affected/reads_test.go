package affected_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

func TestPathsThatCodeReads(t *testing.T) {
	const root, module = "envs/app/a.tf", "modules/tags/a.tf"
	value := func(expr string) string { return "output \"o\" {\n value = " + expr + "\n}\n" }
	block := func(header string, lines ...string) string {
		return header + " {\n" + strings.Join(lines, "\n") + "\n}\n"
	}
	const helper = `source = "../../modules/spare"`
	for name, test := range map[string]struct {
		code      files
		hit, miss string
	}{
		"relative to the root": {files{module: value(`file("../../x/a")`)}, "x/a", "x/ab"},
		"path.module":          {files{module: value(`filemd5("${path.module}/../x")`)}, "modules/x", "envs/x"},
		"path.cwd":             {files{module: value(`file("${dirname(path.cwd)}/x")`)}, "envs/x", "modules/x"},
		"abspath and format":   {files{root: value(`file(format("%s/%s.json", abspath("${path.root}/../.."), "x"))`)}, "x.json", "y.json"},
		"join":                 {files{root: value(`file(join("/", [path.module, "..", "x"]))`)}, "envs/x", "envs/y"},
		"markdown":             {files{root: value(`file("README.md")`)}, "envs/app/README.md", "envs/app/B.md"},
		"nested root":          {files{root: value(`file("dns/x")`)}, "envs/app/dns/x", "envs/app/dns/y"},
		"conditional":          {files{root: value(`file(a.b.c ? "../x" : "../y")`)}, "envs/y", "envs/z"},
		"prefix":               {files{root: value(`file("../../x/${a.b.c}.json")`)}, "x/y/z", "xy"},
		"climb after a hole":   {files{root: value(`file("../../x/${a.b.c}/../../y")`)}, "y", "z"},
		"locals elsewhere": {files{root: value(`file(local.m["a"].f)`),
			"envs/app/l.tf": block("locals", `top = "${path.module}/../.."`, `m = { a = { f = "${local.top}/x" }, b = { f = "../../y" } }`)}, "x", "y"},
		"override":         {files{root: value(`file(local.f)`) + block("locals", `f = "x"`), "envs/app/override.tf": block("locals", `f = "../y"`)}, "envs/y", "envs/x"},
		"variable":         {files{root: value(`file(var.f)`) + block(`variable "f"`, `default = "../x"`), "envs/app/terraform.tfvars": `f = "../y"`}, "envs/y", "envs/x"},
		"optional default": {files{root: value(`file(var.f.p)`) + block(`variable "f"`, `type = object({ p = optional(string, "../x") })`, "default = {}")}, "envs/x", "envs/y"},
		"module argument": {files{root: block(`module "s"`, helper, `for_each = toset(["a", "b"])`, `f = "../../x/${each.key}"`),
			"modules/spare/a.tf": value(`file(var.f)`) + block(`variable "f"`)}, "x/b", "x/c"},
		"module output": {files{root: block(`module "s"`, helper) + value(`file(module.s.o)`), "modules/spare/a.tf": value(`"${path.module}/../x"`)}, "modules/x", "modules/y"},
		"loop":          {files{root: value(`{ for k, v in { a = "b" } : k => file("../${k}/${v}") }`)}, "envs/a/b", "envs/a/c"},
		"dynamic block": {files{root: block(`resource "a" "b"`, block(`dynamic "d"`, `for_each = ["../x"]`, block("content", `v = file(d.value)`)))}, "envs/x", "envs/y"},
		"fileset": {files{root: block(`resource "a" "b"`, `for_each = fileset(path.module, "../../x/**/*.json")`, `v = file("${path.module}/${each.value}")`),
			"x/a.json": ""}, "x/new/b.json", "x/a.txt"},
		"nested template": {files{root: value(`templatefile("../t", { d = "../../x" })`), "envs/t": `${file("${d}/a")}`}, "x/a", "x/b"},
		"decoded":         {files{root: value(`file(yamldecode(file("c.yaml")).p)`), "envs/app/c.yaml": "p: ../x\nq: ../y"}, "envs/x", "envs/y"},
		"through a link":  {files{root: value(`file("../l/a")`), "envs/l": link("../x")}, "x/a", "x/b"},
		"archive":         {files{root: block(`data "archive_file" "a"`, `source_dir = "../../x"`), "x/l": link("../y")}, "y/README.md", "z"},
		"object":          {files{root: block(`resource "aws_s3_object" "a"`, `source = "NOTES.md"`)}, "envs/app/NOTES.md", "envs/app/B.md"},
		"chart": {files{root: block(`resource "helm_release" "a"`, `chart = "../../c"`),
			"c/Chart.yaml": "dependencies:\n- repository: file://../lib\n"}, "lib/a", "other/a"},
		"program": {files{root: block(`data "external" "a"`, `program = ["sh", "${path.module}/../x.sh"]`)}, "envs/x.sh", "envs/y.sh"},
		"provisioner": {files{root: block(`resource "a" "b"`,
			block(`provisioner "local-exec"`, `working_dir = "../../x"`, `command = "sh ./run.sh ${self.id}"`))}, "x/run.sh", "y"},
		"any argument":      {files{root: block(`resource "a" "b"`, `odd = local.f`), "envs/app/l.tf": block("locals", `f = "../x"`)}, "envs/x", "envs/y"},
		"downloaded module": {files{root: block(`module "l"`, `source = "a/b/aws"`, `source_path = [{ path = "../../x" }]`)}, "x/a", "y"},
		"JSON function":     {files{root + ".json": `{"locals":{"d":"../x"},"output":{"o":{"value":["${file(local.d)}"]}}}`}, "envs/x", "envs/y"},
		"JSON argument":     {files{root + ".json": `{"data":{"archive_file":{"a":{"source_dir":"../../x"}}}}`}, "x/a", "y"},
		"cycles": {files{root: block("locals", `a = "${local.a}${local.a}"`) + value(`[file("../x/${local.a}"), templatefile("t", {})]`),
			"envs/app/t": `${templatefile("t", {})}${templatefile("t", {})}`}, "envs/x/a", "envs/y"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, base := begin(t, test.code)
			reg := testRegistry()
			missed, hit := c.Commit(files{test.miss: "new"}), c.Commit(files{test.hit: "new"})
			analysis := affected.New(c.Open(), reg, repo)
			if got := brief(must(analysis.Between(t.Context(), base, missed))); strings.Contains(got, "app") {
				t.Errorf("%s affects %s", test.miss, got)
			}
			if got := brief(must(analysis.Between(t.Context(), missed, hit))); !strings.Contains(got, "app") {
				t.Errorf("%s affects only %q", test.hit, got)
			}
			first := must(analysis.Inputs(t.Context(), base, reg.Find("app")))
			if first.WholeTree != slices.Contains([]string{"program", "provisioner", "cycles"}, name) {
				t.Errorf("inputs are %+v", first)
			}
			if !first.WholeTree && first != must(analysis.Inputs(t.Context(), missed, reg.Find("app"))) ||
				first == must(analysis.Inputs(t.Context(), hit, reg.Find("app"))) {
				t.Error("the inputs disagree with what is affected")
			}
		})
	}
}

func TestCodePastTheLimitsGetsAnAnswer(t *testing.T) {
	const spare = "modules/spare/a.tf"
	for name, code := range map[string]string{
		"large":    call("../spare") + strings.Repeat("# A comment.\n", tfcode.MaxFileSize/10) + `locals { a = file("a") }`,
		"deep":     call("../spare") + "locals { a = " + strings.Repeat(`"${`, 50_000) + " }",
		"tangled":  "locals {\n a = [local.a, local.a][0]\n b = [" + strings.Repeat("file(local.a),", 150) + `file("../../${local.a}")]` + "\n}",
		"unclosed": call("../spare") + "resource {{",
	} {
		c, base := begin(t, files{"modules/tags/a.tf": code})
		head := c.Commit(files{spare: ""})
		if got := brief(must(affected.New(c.Open(), testRegistry(), repo).Between(t.Context(), base, head))); got != "app" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// With many workspaces the code comes from one stream, and not file by file.
func TestManyWorkspaces(t *testing.T) {
	reg, tree := testRegistry(), files{}
	for i := range 30 {
		name := fmt.Sprint("w", i)
		reg.Workspaces[registry.WorkspaceName(name)] = &registry.Workspace{Name: registry.WorkspaceName(name), Repo: repo, Dir: name, Engine: registry.Terraform}
		tree[name+"/a.tf"] = fmt.Sprintf(`locals { a = file("../data/%d") }`, i) + "\n"
		tree[name+"/b.tf"] = call(fmt.Sprint("../lib/", i))
	}
	c, base := begin(t, tree)
	head := c.Commit(files{"data/3": "", "lib/7/a.tf": "", "w9": gone})
	if got := brief(must(affected.New(c.Open(), reg, repo).Between(t.Context(), base, head))); got != "w3 w7 -w9" {
		t.Errorf("got %q", got)
	}
}

func TestUnknowable(t *testing.T) {
	c, commit := begin(t, files{"modules/tags/a.tf": "locals {\n a = file(\"x/${a.b.c}\")\n b = file(a.b.c)\n}"})
	tree, ws := must(c.Open().Tree(t.Context(), commit)), testRegistry().Find("app")
	if got := affected.UnknownPaths(tree, ws); len(got) != 0 {
		t.Errorf("with watch: %v", got)
	}
	ws.Watch = nil
	if got := affected.UnknownPaths(tree, ws); len(got) != 1 || !strings.HasPrefix(got.String(), "modules/tags/a.tf:3: warning") {
		t.Errorf("got %v", got)
	}
}
