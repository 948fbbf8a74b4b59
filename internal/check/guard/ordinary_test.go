package guard

import (
	"fmt"
	"strings"
	"testing"
)

func TestOrdinaryCode(t *testing.T) {
	const outside = "error outside-repository main.tf:1"
	for code, want := range map[string]string{
		`locals { a = fileexists("../.git/HEAD") }`:                                        "",
		`locals { a = try(trimspace(file("../.git/HEAD")), "none") }`:                      "",
		`locals { a = local.inGit ? file("../.git/HEAD") : "none" }`:                       "",
		"data \"local_file\" \"a\" {\ncount = local.n\nfilename = \"../.git/HEAD\"\n}":     "",
		"\n== app/a.tf.json\n" + `{"locals": {"a": "${try(file(\".git/HEAD\"), null)}"}}`:  "",
		`locals { a = file("../.git/HEAD") }`:                                              outside,
		`locals { a = try(file("../../.git/config"), "") }`:                                outside,
		`data "aws_eks_cluster_auth" "a" {}`:                                               "warning expiring-credential main.tf:1",
		`data "aws_redshift_cluster_credentials" "a" {}`:                                   "warning expiring-credential main.tf:1",
		`ephemeral "aws_eks_cluster_auth" "a" {}`:                                          "",
		module(`../${coalesce("", "m")}`) + "\n== m/m.tf\n" + external(`["sh", "run.sh"]`): "error program m/m.tf:1",
	} {
		reg, workspace := load(t, "")
		if found := Check(tree(code), reg, workspace); summary(found) != want {
			t.Errorf("%s\nwant %q, got:\n%s", code, want, found)
		}
	}
}

func TestManyRefusalsStayShort(t *testing.T) {
	const calls = 500
	var code strings.Builder
	for i := range calls {
		fmt.Fprintf(&code, "module \"m%d\" { source = \"github.com/acme/m%d?ref=v1.0\" }\n", i, i)
	}
	reg, workspace := load(t, "")
	found := Check(tree(code.String()), reg, workspace)
	if size := len(found.String()); len(found) != calls || size > 600*calls {
		t.Fatalf("%d findings print %d bytes", len(found), size)
	}
	for i, d := range found {
		if !strings.Contains(d.Snippet, fmt.Sprintf(`"github.com/acme/m%d"`, i)) {
			t.Fatalf("a finding lacks its own grant: %s", d)
		}
	}
	reg, workspace = load(t, strings.TrimPrefix(found[0].Snippet, "workspaces:\n  app:\n"))
	if again := Check(tree(code.String()), reg, workspace); again.HasErrors() {
		t.Errorf("the first finding's lines do not allow them all: %s", again[0])
	}
}

func TestSnippetKeepsAProfileThatOnlyReads(t *testing.T) {
	code := tree(`provider "aws" { profile = "cdn" }`)
	reg, workspace := load(t, `    profiles: {audit: {plan: "`+reader+`"}}`)
	reg, workspace = load(t, strings.TrimPrefix(Check(code, reg, workspace)[0].Snippet, "workspaces:\n  app:\n"))
	if found := Check(code, reg, workspace); len(found) > 0 || workspace.Profiles["audit"].Apply != reader {
		t.Errorf("got %v and %s", workspace.Profiles, found)
	}
}
