package iamtf

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/registry"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func render(t *testing.T, options Options, roles ...registry.RoleARN) Files {
	t.Helper()
	in := &iam.Installation{Account: "999999999999", Region: "us-east-1", Roles: []iam.Role{{ARN: "arn:aws:iam::999999999999:role/entry"}}}
	for _, arn := range roles {
		in.Roles = append(in.Roles, iam.Role{ARN: "arn:aws:iam::" + arn, Kind: iam.WorkspaceRole})
	}
	files, err := Render(in, options)
	check(t, err)
	return files
}

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{`${file("x")}`, "%{ if true }", "$${*}", "${$}{", "a\"\n}\\", "é<&>"} {
		want := iam.NewPolicy(iam.Statement{Effect: iam.Allow, Resource: []iam.Resource{iam.Resource(text), "b"}, Condition: iam.Condition{"a:b": {text: {text}}}})
		expression, problems := hclsyntax.ParseExpression(encoded(want).Bytes(), "", hcl.InitialPos)
		value, more := expression.Value(&hcl.EvalContext{Functions: map[string]function.Function{"jsonencode": stdlib.JSONEncodeFunc}})
		if problems = append(problems, more...); problems.HasErrors() {
			t.Fatalf("%q: %v", text, problems)
		}
		var got iam.Policy
		if check(t, json.Unmarshal([]byte(value.AsString()), &got)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q became %s", text, value.AsString())
		}
	}
}

func TestWhatExistsIsLeftAlone(t *testing.T) {
	files := render(t, Options{ExistingProvider: true, Skip: []string{"DNS-*"}}, "111111111111:role/app-plan", "111111111111:role/dns-plan")
	if strings.Contains(string(files["999999999999/rpp.tf"]), providerType) {
		t.Error("the provider is made again")
	}
	if text := string(files["111111111111/rpp.tf"]); strings.Contains(text, "dns-plan") || !strings.Contains(text, "app-plan") {
		t.Error(text)
	}
	if files["adopt/roles/111111111111/dns-plan.trust.json"] == nil || files["adopt/roles/111111111111/dns-plan.policy.json"] == nil {
		t.Errorf("nothing to adopt among %s", files.Paths())
	}
	if _, err := Render(&iam.Installation{}, Options{Import: []string{"misspelt"}}); err == nil {
		t.Error("a name that matches nothing was accepted")
	}
}

func TestWriteTouchesOnlyItsOwnFiles(t *testing.T) {
	dir := t.TempDir()
	_, err := render(t, Options{}, "111111111111:role/a", "222222222222:role/b").Write(dir)
	check(t, err)
	theirs := filepath.Join(dir, "111111111111", "backend.tf")
	check(t, os.WriteFile(theirs, nil, 0o600))
	listed, err := os.ReadFile(filepath.Join(dir, manifest))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, manifest), append(listed, "111111111111/backend.tf\r\n"...), 0o600))

	removed, err := render(t, Options{}).Write(dir)
	check(t, err)
	left, err := filepath.Glob(filepath.Join(dir, "[12]*", "*"))
	check(t, err)
	if !slices.Equal(removed, []string{"111111111111/rpp.tf", "222222222222/rpp.tf"}) || !slices.Equal(left, []string{theirs}) {
		t.Errorf("removed %s, and left %s", removed, left)
	}

	check(t, os.WriteFile(filepath.Join(dir, "111111111111", "rpp.tf"), []byte("# ours"), 0o600))
	if _, err := render(t, Options{}, "111111111111:role/a").Write(dir); err == nil || !strings.Contains(err.Error(), "did not write") {
		t.Errorf("someone else's file was replaced: %v", err)
	}
}
