package identity

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/registry"
)

const (
	session  = "arn:aws:sts::111111111111:assumed-role/app-plan/app.pr1@dev"
	planRole = "arn:aws:iam::111111111111:role/ci/app-plan"
	me       = "data.aws_caller_identity.me"
	issuer   = "data.aws_iam_session_context.me"
	// cluster has the shape of terraform-aws-modules/eks: the caller is the default of two inputs.
	cluster = `
variable "admins" { default = [] }
variable "entries" { default = {} }
locals { entries = merge({ for k, v in { creator = data.aws_iam_session_context.me[0].issuer_arn } : k => v if var.creator }, var.entries) }
resource "key" "k" { policy = jsonencode(coalescelist(var.admins, [data.aws_iam_session_context.me[0].issuer_arn])) }
resource "entry" "e" {
  for_each = local.entries
  arn      = each.value
}
output "who" { value = data.aws_iam_session_context.me[0].issuer_arn }`
)

var workspace = &registry.Workspace{Dir: "app"}

func planOf(fields ...string) []byte {
	read := func(prefix, index string) string {
		return fmt.Sprintf(`{"address":"%[1]s%[2]s%[3]s","type":"aws_caller_identity","values":{"arn":%[4]q,"user_id":"AROAX1:app.pr1@dev"}},
			{"address":"%[1]s%[5]s%[3]s","type":"aws_iam_session_context","values":{"arn":%[4]q,"issuer_arn":%[6]q}}`, prefix, me, index, session, issuer, planRole)
	}
	return fmt.Appendf(nil, `{%s,"variables":{"reader":{"value":[%q]}},"prior_state":{"values":{"root_module":{
		"resources":[%s,{"address":"aws_iam_role.ci","values":{"arn":%[2]q}}],"child_modules":[{"resources":[%[4]s]}]}}}}`,
		strings.Join(fields, ","), planRole, read("", ""), read("module.eks.", "[0]"))
}

func changed(address, action, after, unknown string) string {
	return fmt.Sprintf(`"resource_changes":[{"address":%q,"change":{"actions":[%q],"after":{%s},"after_unknown":{%s}}}]`, address, action, after, unknown)
}

func codeOf(root string) fstest.MapFS {
	return fstest.MapFS{
		"app/main.tf":                         {Data: []byte(root + "\n")},
		"app/.terraform/modules/eks/main.tf":  {Data: []byte(cluster + "\n")},
		"app/.terraform/modules/modules.json": {Data: []byte(`{"Modules":[{"Key":"","Dir":"."},{"Key":"eks","Dir":".terraform/modules/eks"}]}`)},
	}
}

func TestCheck(t *testing.T) {
	key := func(policy string) string { return "resource \"key\" \"k\" {\npolicy = " + policy + "\n}\n" }
	eks := func(inputs string) string { return "module \"eks\" {\nsource = \"x/eks/aws\"\n" + inputs + "\n}\n" }
	policy := func(value string) string { return fmt.Sprintf(`"policy":%q`, value) }
	made := func(value string) string { return changed("key.k", "create", policy(value), "") }
	later := changed("key.k", "create", "", `"policy":true,"id":true`)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, "role="+planRole)
	if err := packer.Close(); err != nil {
		t.Fatal(err)
	}
	const refused = "app/main.tf:1: error: `key.k` would keep the identity that ran the plan, in `policy`."
	for name, c := range map[string]struct{ code, plan, want string }{
		"session":         {key(me + ".arn"), made(`{"AWS":"` + session + `"}`), "names this one session"},
		"default tags":    {key("1"), changed("key.k", "update", `"tags_all":{"By":"aroax1:app.pr1@dev"}`, ""), "in `tags_all`"},
		"issuer":          {key(issuer + ".issuer_arn"), made(planRole), refused},
		"issuer's id":     {key(issuer + ".issuer_id"), made("AROAX1:*"), refused},
		"part of a name":  {key(`"${` + issuer + `.issuer_name}-logs"`), made("app-plan-logs"), refused},
		"cut from an ARN": {key("local.role") + `locals { role = split("/", ` + me + `.arn)[1] }`, made("app-plan"), refused},
		"base64":          {key(me + ".arn"), made(base64.StdEncoding.EncodeToString([]byte("x=" + session))), refused},
		"gzip":            {key(issuer + ".issuer_arn"), made(base64.StdEncoding.EncodeToString(packed.Bytes())), refused},
		"URL":             {key(me + ".arn"), made(url.QueryEscape(session)), refused},
		"map key":         {key(issuer + ".issuer_arn"), changed("key.k", "create", `"policy":{"`+planRole+`":1}`, ""), refused},
		"instance key":    {key(issuer + ".issuer_arn"), changed(`key.k["`+planRole+`"]`, "create", "", ""), "in `for_each`"},
		"document":        {key("data.doc.d.json") + "data \"doc\" \"d\" {\nstatement { who = " + issuer + ".issuer_arn }\n}", made(planRole), refused},
		"deferred read":   {`data "doc" "d" { who = ` + me + `.arn }`, changed("data.doc.d", "read", policy(session), ""), "error: `data.doc.d`"},
		"unknown whole":   {key("jsonencode({ a = local.who, b = bucket.b.arn })") + "locals { who = " + me + ".arn }", later, refused},
		"module's output": {key(`"${module.eks.who} ${bucket.b.arn}"`) + eks(""), later, refused},
		"provisioner":     {"resource \"key\" \"k\" {\nprovisioner \"local-exec\" { command = " + me + ".arn }\n}", later, "in `provisioner`"},
		"output":          {`output "o" { value = ` + me + ` }`, `"output_changes":{"o":{"actions":["create"],"after":{"arn":"` + session + `"}}}`, "`output.o` would"},
		"action":          {"", `"action_invocations":[{"address":"action.call.c","config_values":{` + policy(session) + `}}]`, "`action.call.c` would"},
		"longer name":     {key(`[` + issuer + `.issuer_arn, "app-plan-logs"]`), made(planRole), refused},
		"already there":   {key(issuer + ".issuer_arn"), changed("key.k", "no-op", policy(planRole), ""), "warning: `key.k` already has"},
		"module's default": {
			eks(`entries = { plan = "` + planRole + `" }`), changed("module.eks.key.k", "create", policy(planRole), ""), "app/main.tf:1: error: `module.eks.key.k`",
		},
		"creator": {eks("creator = true"), changed(`module.eks.entry.e["creator"]`, "create", policy(planRole), ""), "kms_key_administrators"},

		"account":            {key(me + ".account_id"), made("arn:aws:iam::111111111111:root"), ""},
		"account, unknown":   {key(`[` + me + `.account_id, split(":", ` + me + `.arn)[4], bucket.b.arn]`), later, ""},
		"composed":           {key(`"${` + me + `.account_id}:role/${var.team}-plan"`), made(planRole), ""},
		"spelt in the code":  {eks(`entries = { plan = "` + planRole + `" }`), changed(`module.eks.entry.e["plan"]`, "create", policy(planRole), ""), ""},
		"spelt in variables": {eks("admins = var.reader"), changed("module.eks.key.k", "create", policy(planRole), ""), ""},
		"the role's own":     {eks("admins = [aws_iam_role.ci.arn]") + `resource "aws_iam_role" "ci" {}`, changed("module.eks.key.k", "create", policy(planRole), ""), ""},
		"another is named":   {eks("admins = [role.admin.arn]"), changed("module.eks.key.k", "create", "", `"policy":true`), ""},
		"read at the apply":  {key("data.aws_caller_identity.late.arn"), later, ""},
		"removed":            {key(me + ".arn"), changed("key.k", "delete", "", ""), ""},
	} {
		found, err := Check(planOf(c.plan), codeOf(c.code), workspace)
		if err != nil || !strings.Contains(found.String(), c.want) || (c.want == "") != (len(found) == 0) {
			t.Errorf("%s: got %q, %v; want %q", name, found, err, c.want)
		}
	}
}

func TestCodeInJSON(t *testing.T) {
	code := fstest.MapFS{"app/main.tf.json": {Data: []byte(`{"resource":{"key":{
		"taken":{"policy":"${` + issuer + `.issuer_arn}"},"named":{"policy":["` + planRole + `","${` + me + `.arn}"]}}}}`)}}
	for address, want := range map[string]int{"key.taken": 1, "key.named": 0} {
		if found, err := Check(planOf(changed(address, "create", `"policy":"`+planRole+`"`, "")), code, workspace); err != nil || len(found) != want {
			t.Errorf("%s: got %q, %v", address, found, err)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	var changes []string
	for i := range 10_000 {
		changes = append(changes, fmt.Sprintf(`{"address":"key.k[%d]","change":{"actions":["create"],
			"after":{"policy":%q,"tags":{"team":"app"}},"after_unknown":{"id":true,"arn":true}}}`, i, strings.Repeat("arn:aws:s3:::bucket/* ", 40)))
	}
	plan, code := planOf(`"resource_changes":[`+strings.Join(changes, ",")+"]"), codeOf(`resource "key" "k" {}`)
	b.SetBytes(int64(len(plan)))
	for b.Loop() {
		if found, err := Check(plan, code, workspace); err != nil || len(found) > 0 {
			b.Fatal(found, err)
		}
	}
}

// A plan names its own session, so one from a release whose sessions had a comma is read alike.
func TestASessionWithAComma(t *testing.T) {
	plan := bytes.ReplaceAll(planOf(changed("key.k", "create", fmt.Sprintf(`"policy":%q`, session), "")), []byte("app.pr1"), []byte("app,pr1"))
	if found, err := Check(plan, codeOf(`resource "key" "k" {}`), workspace); err != nil || !strings.Contains(found.String(), "this one session") {
		t.Errorf("%v: %s", err, found)
	}
}
