package ai

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/lab/modelsim"
	"github.com/rpp-project/rpp/internal/registry"
)

// setUp serves Converse, and the model's key as every secret, to a review of a two-line file.
func setUp(t *testing.T, api registry.ModelAPI) (*modelsim.Server, Request) {
	t.Helper()
	model := modelsim.Start()
	t.Cleanup(model.Close)
	cloud := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/model/reviewer/converse" {
			model.Converse(w, r)
			return
		}
		fmt.Fprintf(w, `{"SecretString": "%s\r\n"}`, model.Key())
	})
	return model, Request{
		Model:     &registry.Model{API: api, ID: "reviewer", URL: model.URL(), APIKey: "arn:aws:secretsmanager:us-east-1:999999999999:secret:model"},
		AWS:       aws.Config{Region: "us-east-1", BaseEndpoint: &cloud, Credentials: credentials.NewStaticCredentialsProvider("a", "b", "")},
		Workspace: &registry.Workspace{Name: "app"}, Diff: patch("main.tf", "+", "one\ntwo\n"), Plan: "Plan: 1 to add.\n", Secrets: change.NewRedactor(),
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func patch(name, mark, text string) string {
	var body strings.Builder
	for l := range strings.Lines(text) {
		body.WriteString(mark + l)
	}
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -1 +1,%d @@\n%s", name, strings.Count(text, "\n"), &body)
}

func says(findings ...finding) modelsim.Reply {
	text, _ := json.Marshal(map[string]any{"findings": append([]finding{}, findings...), "approved": true})
	return modelsim.Reply{Text: string(text)}
}

func eachAPI(t *testing.T, test func(*testing.T, *modelsim.Server, Request)) {
	t.Parallel()
	for _, api := range []registry.ModelAPI{registry.Bedrock, registry.OpenAI} {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			model, request := setUp(t, api)
			test(t, model, request)
		})
	}
}

func run(t *testing.T, request Request) diag.List {
	t.Helper()
	found, err := Review(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func fails(t *testing.T, request Request, want string) string {
	t.Helper()
	_, err := Review(t.Context(), request)
	if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "fix: ") {
		t.Fatalf("got %v, want an error with %q and a fix", err, want)
	}
	return err.Error()
}

func TestFindings(t *testing.T) {
	eachAPI(t, func(t *testing.T, model *modelsim.Server, request Request) {
		request.Diff += "diff --git \"a/caf\\303\\251 b/x.tf\" \"b/caf\\303\\251 b/x.tf\"\ndeleted file mode 100644\n@@ -1 +0,0 @@\n-gone\n"
		model.Answer(modelsim.Reply{Ending: modelsim.Throttled}, says(
			finding{"main.tf", 1, "medium", "incomplete", "odd\n::error::\x1b", ""},
			finding{"main.tf", 2, "high", "exposure", "public", "Close it."},
			finding{"café b/x.tf", 1, "low", "data-loss", strings.Repeat("é", 900), ""},
			finding{"main.tf", 3, "high", "access", "past the hunk", ""},
			finding{"../other.tf", 1, "high", "access", "another file", ""}))
		want := "main.tf:2: error: public [ai.exposure]\n  fix: Close it.\nmain.tf:1: warning: odd ::error::? [ai.other]\n" +
			"café b/x.tf: warning: " + strings.Repeat("é", maxSentence) + "… [ai.data-loss]\n" +
			"warning: dropped 2 of the model's findings for pointing outside the diff [ai.dropped]\n"
		if got := run(t, request).String(); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	})
}

func TestManyFindingsCrowdOutNoRule(t *testing.T) {
	model, request := setUp(t, registry.OpenAI)
	var many []finding
	for i := range 50 {
		many = append(many, finding{"main.tf", 1, "high", "cost", fmt.Sprint(i), ""})
	}
	model.Answer(says(append(many, finding{"main.tf", 1, "high", "exposure", "public", ""})...))
	if found := run(t, request); len(found) != maxFindings+2 || found[maxFindings].Rule != "ai.exposure" || !strings.Contains(found.String(), "left out 30") {
		t.Error(found)
	}
}

func TestABadAnswerIsNoPass(t *testing.T) {
	eachAPI(t, func(t *testing.T, model *modelsim.Server, request Request) {
		for reply, want := range map[modelsim.Reply]string{
			{Text: "Approved.", Ending: modelsim.Prose}:          "not a list of findings",
			{Text: `{"approved": true}`}:                         "not a list of findings",
			{Text: `{"findings": null}`}:                         "not a list of findings",
			{Text: `{"findings": [`}:                             "not a list of findings",
			says(finding{"main.tf", 1, "dire", "cost", "x", ""}): "known grade",
			{Text: says().Text, Ending: modelsim.CutOff}:         "cut off",
			{Ending: modelsim.Refused}:                           "declined",
			{Ending: modelsim.OutOfQuota}:                        "quota",
		} {
			model.Answer(reply)
			before := len(model.Requests())
			if fails(t, request, want); len(model.Requests()) != before+1 {
				t.Errorf("%+v was tried again", reply)
			}
		}
		request.Model = nil
		fails(t, request, "no model is configured")
	})
}

func TestCallsAndTimeAreBounded(t *testing.T) {
	model, request := setUp(t, registry.OpenAI)
	model.Answer(modelsim.Reply{Ending: modelsim.Throttled})
	if fails(t, request, "limit of 10 calls"); len(model.Requests()) != maxCalls {
		t.Errorf("made %d calls", len(model.Requests()))
	}
	request.Model.API = registry.Bedrock
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := Review(ctx, request); err == nil || !strings.Contains(err.Error(), "in time") {
		t.Error(err)
	}
}

func TestTheKeyStaysWithItsServer(t *testing.T) {
	model, request := setUp(t, registry.OpenAI)
	request.Model.URL = serve(t, http.RedirectHandler(model.URL()+chatPath, http.StatusTemporaryRedirect).ServeHTTP)
	if fails(t, request, "no redirect"); len(model.Requests()) > 0 {
		t.Error("the redirect was followed")
	}
	for status, quoted := range map[int]string{http.StatusBadRequest: model.Key(), http.StatusUnauthorized: model.Key()[:8]} {
		request.Model.URL = serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"error": {"message": "bad key %s"}}`, quoted)
		})
		if text := fails(t, request, fmt.Sprint(status)); strings.Contains(text, quoted) {
			t.Errorf("the key is in %q", text)
		}
	}
}

func TestPaddingDoesNotPassABlockingReview(t *testing.T) {
	eachAPI(t, func(t *testing.T, model *modelsim.Server, request Request) {
		padding := strings.Repeat("# "+strings.Repeat("- ", 500)+"\n", 700)
		request.Diff = patch("a.txt", "+", padding) + request.Diff
		found := run(t, request)
		if found.HasErrors() || !strings.Contains(found.String(), "all of: a.txt [ai.incomplete]") {
			t.Error(found)
		}
		if sent := model.Requests(); len(sent) != maxParts || !strings.Contains(sent[0], "2 + two") {
			t.Errorf("%d requests, or the code was not first", len(sent))
		}
		request.Workspace.Checks.AI = registry.Block
		request.Diff, request.Plan = patch("main.tf", "+", strings.Repeat("x", partBytes)+"\n"), padding
		if found := run(t, request); !found.HasErrors() || !strings.Contains(found.String(), "all of: the plan, main.tf") {
			t.Error(found)
		}
	})
}

func TestNoSecretIsSent(t *testing.T) {
	model, request := setUp(t, registry.OpenAI)
	request.Secrets.Add("marked-LEAK", "first LEAK\nsecond LEAK\n", "a.b is LEAK", "tab\tLEAK", "739")
	encoded := strings.Repeat("LEAK0a+/", 8)
	text := strings.Join([]string{
		`a = "marked-LEAK"`, "  first LEAK", "\tsecond LEAK", " # a.b is LEAK", `b = "first LEAK\nsecond LEAK\n"`, `c = "tab\u0009LEAK"`, "pin = 739",
		`db_password = "named LEAK"`, `other = "named LEAK"`, `"apiKey": "LEAK"`, "export TOKEN=shellLEAK", "token: yamlLEAK1",
		`variable "db_password" {`, `  default = "fallback LEAK"`, "}", `url = "postgres://app:LEAK@db/x"`,
		"AKIA" + "LEAKLEAKLEAKLEAK", "ghp_" + strings.Repeat("LEAK", 9), "# " + model.Key(),
		encoded, "LEAK==", "-----END PRIVATE KEY-----", `k = "-----BEGIN ` + `PRIVATE KEY-----\n` + encoded + `\nLEAK\n"`,
		"-----BEGIN " + "PRIVATE KEY-----", `acl = "public-read"`, `password = var.db_password`, `http_tokens = "optional"`, "",
	}, "\r\n")
	request.Diff = patch("new.tf", "+", text) + patch("old.tfvars", "-", text) + patch("marked-LEAK.tf", " ", text) + "@@ -90 +90 @@ x = \"cut-LEAK\n"
	request.Plan = "  + input = \"named LEAK\"\n  + x = \"marked-LEAK\"\n  + " + encoded + "\n  + LEAK=\n"
	model.Answer(says(finding{"new.tf", 1, "low", "secret", "marked-LEAK", "marked-LEAK"}))
	found := run(t, request)
	sent := model.Requests()[0]
	for _, secret := range []string{"LEAK", "739", model.Key()} {
		if strings.Contains(sent+found.String(), secret) {
			t.Errorf("%s is in\n%s\n%s", secret, strings.ReplaceAll(sent, `\n`, "\n"), found)
		}
	}
	for _, code := range []string{`25 + acl = \"public-read\"`, "var.db_password", "optional"} {
		if !strings.Contains(sent, code) {
			t.Errorf("%s was not sent", code)
		}
	}
}
