package e2e

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/testenv"
)

// runIAM runs `rpp iam` on a registry, and gives its design and the folder that it wrote.
func runIAM(t *testing.T, registry string, flags ...string) (*iam.Installation, string) {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "registry.yaml"), []byte(registry), 0o600))
	cmd := exec.Command(rpp, append([]string{"iam", "--registry", "registry.yaml", "--out", "iam", "--format", "json"}, flags...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("rpp iam: %v\n%s", err, output)
	}
	var answer struct{ Installation *iam.Installation }
	check(t, json.Unmarshal(output, &answer))
	return answer.Installation, filepath.Join(dir, "iam")
}

func TestIAMAppliesToMoto(t *testing.T) {
	t.Parallel()
	program, providers, moto := testenv.Tool(t, engineProgram), testenv.Installed(t, "plugins"), testenv.Moto(t)
	// moto gives every caller this account. With the teams' roles there too, one apply covers each kind of resource.
	const account = "123456789012"
	registry := strings.NewReplacer("999999999999", account, "111111111111", account).Replace(read(t, "test/testdata/iam/registry.yaml"))
	design, out := runIAM(t, registry, "--import", "dns-apply")
	ask := func(service, path, query string) string {
		return resource{address: path + query, service: service, path: path, query: query}.list(t, moto)
	}
	askIAM := func(query string) string { return ask("iam", "/", "Version=2010-05-08&Action="+query) }
	askIAM("CreateRole&RoleName=dns-apply&Description=the+team%27s+own&AssumeRolePolicyDocument=" + url.QueryEscape(
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`))

	home := t.TempDir()
	settings := filepath.Join(home, "terraformrc")
	check(t, os.WriteFile(settings, []byte("provider_installation {\n  filesystem_mirror {\n    path = \""+providers+"\"\n  }\n}\n"), 0o600))
	for _, args := range []string{"fmt -check -diff", "init -no-color", "apply -auto-approve -no-color -parallelism=30"} {
		cmd := exec.CommandContext(t.Context(), program, strings.Fields(args)...)
		cmd.Dir = filepath.Join(out, account)
		cmd.Env = append(testenv.MotoProxy(moto), "PATH="+os.Getenv("PATH"), "HOME="+home, "TF_CLI_CONFIG_FILE="+settings, "CHECKPOINT_DISABLE=1",
			"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL="+moto, "AWS_ACCESS_KEY_ID=admin", "AWS_SECRET_ACCESS_KEY=admin")
		if output, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(output), "on rpp.tf line") {
			t.Fatalf("%s: %v\n%s", args, err, output)
		}
	}

	same := func(what, answer string, want iam.Policy) {
		if match := regexp.MustCompile(`PolicyDocument>([^<]+)<`).FindStringSubmatch(answer); match != nil {
			answer, _ = url.PathUnescape(strings.ReplaceAll(match[1], "&quot;", `"`))
		}
		var got iam.Policy
		if err := json.Unmarshal([]byte(answer), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("moto's %s is not the design's: %v\n%s", what, err, answer)
		}
	}
	for _, role := range design.Roles {
		found := askIAM("GetRole&RoleName=" + role.Name())
		contains(t, role.Name(), found, string(role.ARN))
		same("trust of "+role.Name(), found, role.Trust)
		same("policy of "+role.Name(), askIAM("GetRolePolicy&PolicyName=rpp&RoleName="+role.Name()), role.Policy)
	}
	same("bucket policy", ask("s3", "/acme-rpp-records?policy", ""), design.Records.Policy)
	contains(t, "the imported role", askIAM("GetRole&RoleName=dns-apply"), "s own</Description>")
	contains(t, "the providers", askIAM("ListOpenIDConnectProviders"), design.Provider)
	contains(t, "the lifecycle", ask("s3", "/acme-rpp-records?lifecycle", ""), "<Prefix>plans/</Prefix>", "<Days>90</Days>")
	contains(t, "the versioning", ask("s3", "/acme-rpp-records?versioning", ""), "Enabled")
	contains(t, "the encryption", ask("s3", "/acme-rpp-records?encryption", ""), "aws:kms")
}
