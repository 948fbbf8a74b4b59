//go:build slow

package ai

import (
	"bufio"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

// llamaContext holds the instructions, a change of one line and one finding. More would only make the test slower.
const llamaContext = 512

// startLlama serves the small model on loopback until the test ends, and gives the API's address.
func startLlama(t *testing.T) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Installed(t, "model/bin/llama-server"),
		"--model", testenv.Installed(t, "model/model.gguf"), "--offline", "--no-webui", "--host", "127.0.0.1", "--port", "0",
		"--threads", "1", "--parallel", "1", "--ctx-size", strconv.Itoa(llamaContext), "--temp", "0", "--no-warmup")
	cmd.Env = []string{"HOME=" + t.TempDir()}
	output, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // It is killed, so its status says nothing.
	var log strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(output, &log)); lines.Scan(); {
		if _, address, ok := strings.Cut(lines.Text(), "server is listening on "); ok {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return address + "/v1"
		}
	}
	t.Fatalf("llama-server ended:\n%s", &log)
	return ""
}

// withOneShortFinding adds bounds to the schema on its way, since so small a model repeats itself without end.
func withOneShortFinding(t *testing.T, address string) string {
	t.Helper()
	target, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	bounds := strings.NewReplacer(`"type":"array"`, `"type":"array","minItems":1,"maxItems":1`, `{"type":"string"}`, `{"type":"string","maxLength":80}`)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		body, _ := io.ReadAll(r.In.Body)
		bounded := bounds.Replace(string(body))
		r.SetURL(target)
		r.Out.Body, r.Out.ContentLength = io.NopCloser(strings.NewReader(bounded)), int64(len(bounded))
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// TestLlamaCpp proves the protocol. The model is far too small to show anything about a review's quality.
func TestLlamaCpp(t *testing.T) {
	address := startLlama(t)
	model := func(context int) *registry.Model {
		return &registry.Model{API: registry.OpenAI, ID: "small", URL: address, Context: context}
	}
	request := Request{
		Model: model(0), Workspace: &registry.Workspace{Name: "app"}, Secrets: change.NewRedactor(),
		Diff: patch("main.tf", "+", "acl = \"public-read\"\n"), Plan: "Plan: 1 to add.\n",
	}
	// promptTokens has the server count a prompt that is too long, which its refusal does.
	promptTokens := func(t *testing.T, request Request) int {
		t.Helper()
		text := fails(t, request, "context is too small")
		count := regexp.MustCompile(`request \((\d+) tokens\)`).FindStringSubmatch(text)
		if count == nil || !strings.Contains(text, "a context of 4096 tokens or more") {
			t.Fatalf("the server's count, or its size, was not read: %s", text)
		}
		tokens, _ := strconv.Atoi(count[1])
		return tokens
	}

	// The prompt does not spell out the schema, so only the server can have made the answer fit it.
	t.Run("the answer fits the schema", func(t *testing.T) {
		bounded := request
		bounded.Model = model(0)
		bounded.Model.URL = withOneShortFinding(t, address)
		if found := run(t, bounded); len(found) == 0 || found[0].File != "main.tf" {
			t.Errorf("got %q, want a finding in main.tf", found)
		}
	})

	t.Run("a cut-off answer is no pass", func(t *testing.T) {
		// That leaves three tokens for the answer. No registry allows it, and no change would fit, so this asks directly.
		_, err := openAI(model(12), "")(t.Context(), "Review nothing.")
		if err == nil || err.Error() != cutOff().Error() {
			t.Errorf("got %v", err)
		}
	})

	t.Run("a prompt that does not fit is refused, and a full part fits the least context", func(t *testing.T) {
		full := withLines(request, 200)
		whole := promptTokens(t, full)
		full.Model = model(registry.MinimumContext)
		if part := promptTokens(t, full); part+budgetOf(full.Model).answerTokens > registry.MinimumContext {
			t.Errorf("a part takes %d of the change's %d tokens, which leaves too few for the answer", part, whole)
		}
	})

	t.Run("an answer that outgrows the context names the setting", func(t *testing.T) {
		// Each character is a token, so this leaves room for three. Digits alone would be masked as Base64.
		tight := request
		tight.Plan = strings.Repeat("7,", llamaContext/2)
		tight.Plan = tight.Plan[:2*llamaContext-promptTokens(t, tight)-3]
		if text := fails(t, tight, "context is too small: the answer was cut off"); !strings.Contains(text, "pipeline.model.context") {
			t.Error(text)
		}
	})
}
