package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/rpp-project/rpp/internal/doctor"
	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/lab/clock"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

// The pipeline's account is the one that moto gives to any key.
const clinicRegistry = `version: 1
pipeline: {repo: acme/rpp, owner_id: 4242, account: "123456789012", region: us-east-1, bucket: acme-records}
repos: {acme/infra: {id: 777}}
teams: {app: {members: [app-dev, app-lead]}}
workspaces:
  app:
    repo: acme/infra
    dir: app
    team: app
    state: {bucket: acme-state, key: app.tfstate, region: us-east-1, kms_key: alias/state}
    roles: {plan: "arn:aws:iam::111111111111:role/app-plan", apply: "arn:aws:iam::111111111111:role/app-apply"}
    allow: {roles: {plan: ["arn:aws:iam::111111111111:role/shared/dns-read"]}}
    vars: {note: "a<b", sizes: [1, 2]}
`

const (
	clinicAccount = "123456789012"
	teamAccount   = "111111111111"
	workflowPath  = ".github/workflows/rpp.yml"
)

var soundRules = githubsim.Rules{Statuses: []string{"rpp/plan", "RPP/Apply"}, Approvals: 1, CodeOwners: true, DismissStale: true}

// clinic is an installation on moto and two of the lab's GitHub servers, behind one address.
type clinic struct {
	t             *testing.T
	registry, url string
	design        *iam.Installation
	accounts      map[string]aws.Config
	team, central *githubsim.Server
	caller        string
	// release is the value of pipeline.release.
	release string

	mu sync.Mutex
	// writes is what the simulator allows, as "ROLE ACTION RESOURCE". Requests that hold denied get a 403.
	writes   []string
	denied   string
	requests []string
	policies map[string][]byte
}

func newClinic(t *testing.T) *clinic {
	moto := testenv.Moto(t)
	c := &clinic{t: t, policies: map[string][]byte{}, registry: filepath.Join(t.TempDir(), "registry.yaml")}
	c.serveRelease()
	c.saveRegistry(clinicRegistry)
	reg, problems := registry.Load(c.registry)
	if reg == nil {
		t.Fatal(problems)
	}
	c.design, _ = iam.Design(reg)

	c.caller = filledIn(t, "central/caller/rpp.yml")
	mux := http.NewServeMux()
	c.team, c.central = c.serveRepository(mux, "acme/infra", c.caller), c.serveRepository(mux, "acme/rpp", filledIn(t, "central/"+workflowPath))
	target, err := url.Parse(moto)
	check(t, err)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if !c.standIn(w, r) {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}
	})
	withSettings := http.NewServeMux()
	new(githubsim.Administration).Register(withSettings)
	withSettings.Handle("/", mux)
	front := httptest.NewServer(withSettings)
	t.Cleanup(front.Close)
	c.url = front.URL

	own := aws.Config{Region: "us-east-1", BaseEndpoint: &c.url, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
	team := own.Copy()
	team.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(own), "arn:aws:iam::"+teamAccount+":role/admin"))
	c.accounts = map[string]aws.Config{clinicAccount: own, teamAccount: team}
	return c
}

func (c *clinic) serveRelease() {
	archive := testenv.TarGz(c.t, "rpp", "\x7fELF")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) }))
	c.t.Cleanup(server.Close)
	c.release = fmt.Sprintf(`{url: "%s/rpp.tar.gz", sha256: "%x"}`, server.URL, sha256.Sum256(archive))
}

// saveRegistry adds the release that the clinic serves.
func (c *clinic) saveRegistry(text string) {
	check(c.t, os.WriteFile(c.registry, []byte(strings.Replace(text, "pipeline: {", "pipeline: {release: "+c.release+", ", 1)), 0o600))
}

// initCentral merges the workflows and actions that `rpp init` writes.
func (c *clinic) initCentral() {
	dir := c.t.TempDir()
	if output, status := c.run("init " + dir); status != 0 {
		c.t.Fatal(output)
	}
	var change githubsim.Change
	for _, pattern := range []string{".github/workflows/*", "actions/*/*.*"} {
		names, err := fs.Glob(os.DirFS(dir), pattern)
		check(c.t, err)
		for _, name := range names {
			data, err := os.ReadFile(filepath.Join(dir, name))
			check(c.t, err)
			change.Files = append(change.Files, githubsim.File{Path: name, Data: data})
		}
	}
	check(c.t, c.central.Land(c.t.Context(), "acme-admin", change))
}

// filledIn reads a workflow's template, as an installation has it.
func filledIn(t *testing.T, template string) string {
	t.Helper()
	return strings.NewReplacer("__REPO__", "Acme/RPP", "__REF_NAME__", "main", "__REF__", "refs/heads/main").Replace(read(t, template))
}

func (c *clinic) saveWorkflow(repository *githubsim.Server, text string) {
	check(c.t, repository.Land(c.t.Context(), "acme-admin", githubsim.Change{Files: []githubsim.File{{Path: workflowPath, Data: []byte(text)}}}))
}

func (c *clinic) serveRepository(mux *http.ServeMux, name, workflow string) *githubsim.Server {
	server, err := githubsim.Start(c.t.Context(), githubsim.Config{
		Dir: c.t.TempDir(), Clock: &clock.Clock{}, Traffic: &traffic.Log{},
		Files: []githubsim.File{{Path: workflowPath, Data: []byte(workflow)}, {Path: "CODEOWNERS", Data: []byte("* @app-lead\n")}},
	})
	check(c.t, err)
	c.t.Cleanup(server.Close)
	server.Protect(githubsim.Protection{Classic: &soundRules})
	// It may not write, so a write would be a finding.
	token := server.Grant(&githubsim.Run{}, githubsim.Permit{}).Token
	target, err := url.Parse(server.URL())
	check(c.t, err)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.URL.Path = strings.Replace(r.Out.URL.Path, name, githubsim.Repository, 1)
			r.Out.Header.Set("Authorization", strings.Replace(r.In.Header.Get("Authorization"), "my-token", token, 1))
		},
		ModifyResponse: func(r *http.Response) error {
			body, err := io.ReadAll(r.Body)
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(githubsim.Repository), []byte(name)))), -1
			r.Header.Del("Content-Length")
			return err
		},
	}
	mux.Handle(apiPrefix+"/repos/"+name, proxy)
	mux.Handle(apiPrefix+"/repos/"+name+"/", proxy)
	return server
}

// standIn answers for IAM's simulator, which moto lacks, and for a lack of permission.
func (c *clinic) standIn(w http.ResponseWriter, r *http.Request) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body))
	request := r.Method + " " + form.Get("Action") + r.URL.RequestURI()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = append(c.requests, request)
	if c.denied != "" && strings.Contains(request, c.denied) {
		refusal := "<Error><Code>AccessDenied</Code><Message>no</Message></Error>"
		if r.Method == http.MethodPost {
			refusal = "<ErrorResponse>" + refusal + "</ErrorResponse>"
		}
		http.Error(w, refusal, http.StatusForbidden)
		return true
	}
	// moto would enforce a bucket's denials without their conditions, so it is not given them.
	if r.URL.Query().Has("policy") && r.Method == http.MethodPut {
		c.policies[r.URL.Path] = body
		return true
	} else if policy := c.policies[r.URL.Path]; r.URL.Query().Has("policy") && policy != nil {
		_, _ = w.Write(policy)
		return true
	}
	if form.Get("Action") != "SimulatePrincipalPolicy" {
		return false
	}
	members := func(name string) (values []string) {
		for i := 1; form.Has(fmt.Sprint(name, ".member.", i)); i++ {
			values = append(values, form.Get(fmt.Sprint(name, ".member.", i)))
		}
		return values
	}
	decide := func(action, resource string) string {
		if slices.Contains(c.writes, path.Base(form.Get("PolicySourceArn"))+" "+action+" "+resource) {
			return "allowed"
		}
		return "implicitDeny"
	}
	fmt.Fprint(w, "<SimulatePrincipalPolicyResponse><SimulatePrincipalPolicyResult><EvaluationResults>")
	for _, action := range members("ActionNames") {
		fmt.Fprintf(w, "<member><EvalActionName>%s</EvalActionName><EvalResourceName>*</EvalResourceName><EvalDecision>%s</EvalDecision>"+
			"<MissingContextValues><member>s3:prefix</member></MissingContextValues><ResourceSpecificResults>", action, decide(action, "*"))
		for _, resource := range members("ResourceArns") {
			fmt.Fprintf(w, "<member><EvalResourceName>%s</EvalResourceName><EvalResourceDecision>%s</EvalResourceDecision></member>", resource, decide(action, resource))
		}
		fmt.Fprint(w, "</ResourceSpecificResults></member>")
	}
	fmt.Fprint(w, "</EvaluationResults></SimulatePrincipalPolicyResult></SimulatePrincipalPolicyResponse>")
	return true
}

func (c *clinic) pretend(denied string, writes ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.denied, c.writes, c.requests = denied, writes, nil
}

func (c *clinic) iam(account string) *awsiam.Client { return awsiam.NewFromConfig(c.accounts[account]) }

func (c *clinic) s3(account string) *s3.Client { return s3.NewFromConfig(c.accounts[account]) }

func (c *clinic) done(_ any, err error) {
	c.t.Helper()
	check(c.t, err)
}

func (c *clinic) text(policy iam.Policy, more ...iam.Statement) *string {
	text, err := iam.NewPolicy(slices.Concat(policy.Statement, more)...).JSON()
	check(c.t, err)
	return &text
}

func (c *clinic) installRoles() {
	ctx := c.t.Context()
	c.done(c.iam(clinicAccount).CreateOpenIDConnectProvider(ctx, &awsiam.CreateOpenIDConnectProviderInput{
		Url: new("https://" + iam.Issuer), ClientIDList: []string{iam.Audience},
	}))
	for _, role := range slices.Concat(c.design.Roles, c.design.Hops) {
		c.done(c.iam(role.Account()).CreateRole(ctx, &awsiam.CreateRoleInput{
			RoleName: new(role.Name()), Path: new(role.Path()), AssumeRolePolicyDocument: c.text(role.Trust),
		}))
		if role.Kind != iam.HopRole {
			c.putPolicy(role, iam.PolicyName, c.text(role.Policy))
		}
	}
	c.done(c.iam(clinicAccount).CreatePolicy(ctx, &awsiam.CreatePolicyInput{PolicyName: new("RPPAuditor"), PolicyDocument: c.text(c.design.Auditor)}))
}

func (c *clinic) putPolicy(role iam.Role, name string, policy *string) {
	c.done(c.iam(role.Account()).PutRolePolicy(c.t.Context(), &awsiam.PutRolePolicyInput{RoleName: new(role.Name()), PolicyName: &name, PolicyDocument: policy}))
}

func (c *clinic) setAuditor(policy *string) {
	c.done(c.iam(clinicAccount).CreatePolicyVersion(c.t.Context(), &awsiam.CreatePolicyVersionInput{
		PolicyArn: new("arn:aws:iam::" + clinicAccount + ":policy/RPPAuditor"), PolicyDocument: policy, SetAsDefault: true,
	}))
}

func (c *clinic) protectBucket(account string, bucket iam.Bucket) {
	ctx, client, name := c.t.Context(), c.s3(account), &bucket.Name
	c.done(client.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{Bucket: name, VersioningConfiguration: &s3types.VersioningConfiguration{Status: "Enabled"}}))
	c.done(client.PutBucketEncryption(ctx, &s3.PutBucketEncryptionInput{Bucket: name, ServerSideEncryptionConfiguration: &s3types.ServerSideEncryptionConfiguration{
		Rules: []s3types.ServerSideEncryptionRule{{ApplyServerSideEncryptionByDefault: &s3types.ServerSideEncryptionByDefault{SSEAlgorithm: "aws:kms"}}},
	}}))
	c.done(client.PutPublicAccessBlock(ctx, &s3.PutPublicAccessBlockInput{Bucket: name, PublicAccessBlockConfiguration: &s3types.PublicAccessBlockConfiguration{
		BlockPublicAcls: new(true), IgnorePublicAcls: new(true), BlockPublicPolicy: new(true), RestrictPublicBuckets: new(true),
	}}))
	c.done(client.PutBucketPolicy(ctx, &s3.PutBucketPolicyInput{Bucket: name, Policy: c.text(bucket.Policy)}))
}

func (c *clinic) run(args string) (string, int) {
	cmd := exec.Command(rpp, append(strings.Fields(args), "--registry", c.registry)...)
	cmd.Env = []string{
		"HOME=" + filepath.Dir(c.registry), "AWS_ENDPOINT_URL=" + c.url, "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test",
		"AWS_SECRET_ACCESS_KEY=test", "GITHUB_API_URL=" + c.url + apiPrefix, "GH_TOKEN=my-token",
	}
	output, _ := cmd.CombinedOutput()
	return string(output), cmd.ProcessState.ExitCode()
}

// finds expects exactly these findings, each as parts of its text with " … " between them.
func (c *clinic) finds(args string, want ...string) {
	c.t.Helper()
	output, status := c.run("doctor --format json " + args)
	var report doctor.Report
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		c.t.Fatalf("%v: %s", err, output)
	}
	if len(report.Diagnostics) != len(want) || (status == 1) != report.Diagnostics.HasErrors() {
		c.t.Errorf("%s: exit %d, and want %d findings:\n%s", args, status, len(want), report.Diagnostics)
		return
	}
	for i, found := range report.Diagnostics {
		contains(c.t, args, found.Error(), append(strings.Split(want[i], " … "), "\n  fix: ")...)
	}
}
