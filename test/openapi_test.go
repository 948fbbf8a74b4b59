package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/testenv"
)

const apiPrefix = "/api/v3"

// description is GitHub's own. Loading all of it is slow, so each operation is loaded when it is first called.
type description struct {
	Paths      map[string]map[string]json.RawMessage
	Components map[string]map[string]json.RawMessage

	routes map[string]*routers.Route
}

var reference = regexp.MustCompile(`"#/components/([^/"]+)/([^/"]+)"`)

// match finds the path that fits with the fewest parameters.
func (d *description) match(method, path string) (template string, parameters map[string]string) {
	words := strings.Split(path, "/")
	for candidate, operations := range d.Paths {
		parts, found := strings.Split(candidate, "/"), map[string]string{}
		fits := len(parts) == len(words) && operations[strings.ToLower(method)] != nil
		for i := 0; fits && i < len(parts); i++ {
			if strings.HasPrefix(parts[i], "{") {
				found[strings.Trim(parts[i], "{}")] = words[i]
			} else {
				fits = parts[i] == words[i]
			}
		}
		if fits && (template == "" || len(found) < len(parameters)) {
			template, parameters = candidate, found
		}
	}
	return template, parameters
}

func (d *description) route(method, template string) (*routers.Route, error) {
	if route := d.routes[method+template]; route != nil {
		return route, nil
	}
	operation, used := d.Paths[template][strings.ToLower(method)], map[string]map[string]json.RawMessage{}
	for queue := []json.RawMessage{operation}; len(queue) > 0; queue = queue[1:] {
		for _, found := range reference.FindAllStringSubmatch(string(queue[0]), -1) {
			kind, name := found[1], found[2]
			if used[kind] == nil {
				used[kind] = map[string]json.RawMessage{}
			}
			if used[kind][name] == nil {
				used[kind][name] = d.Components[kind][name]
				queue = append(queue, used[kind][name])
			}
		}
	}
	text, err := json.Marshal(map[string]any{
		"openapi": "3.0.3", "components": used, "paths": map[string]any{template: map[string]any{strings.ToLower(method): operation}},
	})
	if err != nil {
		return nil, err
	}
	spec, err := openapi3.NewLoader().LoadFromData(text)
	if err != nil {
		return nil, err
	}
	item := spec.Paths.Value(template)
	d.routes[method+template] = &routers.Route{Spec: spec, Path: template, PathItem: item, Method: method, Operation: item.GetOperation(method)}
	return d.routes[method+template], nil
}

// validate checks one exchange. The description leaves out many error statuses, so only a success must be listed.
func (d *description) validate(request *http.Request, answer *httptest.ResponseRecorder) error {
	template, parameters := d.match(request.Method, strings.TrimPrefix(request.URL.Path, apiPrefix))
	if template == "" {
		return errors.New("GitHub has no such operation")
	}
	route, err := d.route(request.Method, template)
	if err != nil {
		return err
	}
	for name := range request.URL.Query() {
		if route.Operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("GitHub has no parameter %q", name)
		}
	}
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: parameters, Route: route,
		Options: &openapi3filter.Options{MultiError: true, SkipSettingDefaults: true, IncludeResponseStatus: answer.Code < http.StatusBadRequest},
	}
	input.Options.WithCustomSchemaErrorFunc(func(e *openapi3.SchemaError) string { return strings.Join(e.JSONPointer(), ".") + ": " + e.Reason })
	if err := openapi3filter.ValidateRequest(request.Context(), input); err != nil {
		return err
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: answer.Code, Header: answer.Header(),
		Body: io.NopCloser(bytes.NewReader(answer.Body.Bytes())), Options: input.Options,
	})
}

// inspector stands between the jobs and the lab's GitHub.
type inspector struct {
	t *testing.T
	description

	mu        sync.Mutex
	target    *url.URL
	routes    *http.ServeMux
	succeeded map[string]bool
}

func (i *inspector) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	body, _ := io.ReadAll(request.Body)
	answer := httptest.NewRecorder()
	request.Body = io.NopCloser(bytes.NewReader(body))
	httputil.NewSingleHostReverseProxy(i.target).ServeHTTP(answer, request)
	request.Body = io.NopCloser(bytes.NewReader(body))
	// The description is of the REST API alone.
	if err := i.validate(request, answer); err != nil && request.URL.Path != "/api/graphql" {
		i.t.Errorf("%s %s (%d): %v", request.Method, request.URL, answer.Code, err)
	}
	if _, route := i.routes.Handler(request); answer.Code < http.StatusBadRequest {
		i.succeeded[strings.Replace(route, apiPrefix, "", 1)] = true
	}
	for name, values := range answer.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}

func TestTheLabSpeaksGitHubsAPI(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(testenv.Installed(t, "npm/node_modules/@octokit/openapi/generated/api.github.com.json"))
	check(t, err)
	spy := &inspector{t: t, description: description{routes: map[string]*routers.Route{}}, routes: http.NewServeMux(), succeeded: map[string]bool{}}
	check(t, json.Unmarshal(text, &spy.description))
	proxy := httptest.NewServer(spy)
	defer proxy.Close()
	registry := strings.Replace(withGitHubTeam(keyInSecretsManager), "dir: dns}", "dir: dns, plan_by: writers}", 1)
	r := start(t, registry+"-- record/dns/record.tf --\nresource \"terraform_data\" \"record\" {}\n", lab.Options{Env: []string{"GITHUB_API_URL=" + proxy.URL + apiPrefix}})
	spy.target, err = url.Parse(r.GitHub.URL())
	check(t, err)
	for _, route := range r.GitHub.Routes() {
		spy.routes.Handle(strings.Replace(route, " ", " "+apiPrefix, 1), http.NotFoundHandler())
	}

	r.do("team acme/app app-dev app-lead", "open app-dev queue", "review app-lead 1 approve", "comment app-dev 1 'rpp apply'",
		"expect state app terraform_data.queue", "merge 1",
		"open app-dev zone draft", "comment app-dev 2 'rpp plan'", "expect assumed dns-plan", "close 2",
		"open outsider zone fork", "comment dns-dev 3 'rpp plan'",
		"land dns-dev zone", "schedule", "expect issues 1", "land dns-dev record", "schedule", "expect issue dns '2 to add'")

	// These are the routes, and the errors, that those runs have no need of.
	event, err := r.GitHub.LatestEvent(1)
	check(t, err)
	run := r.GitHub.StartRun(event)
	job := r.GitHub.Grant(run, githubsim.Permit{Permissions: githubsim.Permissions{
		"actions": "read", "contents": "read", "pull-requests": "write", "statuses": "read",
	}}).Token
	ask := func(token, method, path, body string, status int) {
		request, err := http.NewRequest(method, proxy.URL+apiPrefix+path, strings.NewReader(body))
		check(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		if response.StatusCode != status {
			t.Errorf("%s %s: got %d, want %d", method, path, response.StatusCode, status)
		}
	}
	const repo = "/repos/" + githubsim.Repository
	rules := githubsim.Rules{Statuses: []string{"rpp/plan"}, Approvals: 1}
	r.GitHub.Protect(githubsim.Protection{Classic: &rules, Rulesets: []githubsim.Rules{rules}})
	check(t, r.GitHub.Land(t.Context(), "acme-admin", githubsim.Change{Message: "Name owners", Files: []githubsim.File{{Path: "CODEOWNERS", Data: []byte("* nobody\n")}}}))
	for _, path := range []string{
		"/contents/CODEOWNERS?ref=main", "/codeowners/errors?ref=main", "/branches/main/protection", "/rules/branches/main?per_page=100",
		"/commits/" + event.Commit + "/status", "/commits/" + r.SoFar().Statuses[0].Commit + "/status?per_page=100",
		"", "/pulls?state=all", "/pulls/1", fmt.Sprint("/issues/comments/", r.SoFar().Writes[0].ID),
		fmt.Sprint("/actions/runs/", run.ID), fmt.Sprintf("/actions/runs/%d/attempts/1", r.SoFar().Jobs[0].Run),
	} {
		ask(job, http.MethodGet, repo+path, "", http.StatusOK)
	}
	ask(job, http.MethodGet, repo+"/pulls/99", "", http.StatusNotFound)
	ask(job, http.MethodGet, "/orgs/acme/teams/app/members", "", http.StatusNotFound)
	ask(job, http.MethodPost, repo+"/issues/1/comments", `{"body":" "}`, http.StatusUnprocessableEntity)
	ask(r.GitHub.AppTokens()[0].Token, http.MethodDelete, "/installation/token", "", http.StatusNoContent)

	for _, route := range r.GitHub.Routes() {
		if !spy.succeeded[route] {
			t.Errorf("no call of %s was checked", route)
		}
	}

	var settings githubsim.Administration
	settings.Set("", map[string]githubsim.ActionRules{"acme": {Allowed: "selected", NoneSelected: true}, "acme/rpp": {Allowed: "selected", Patterns: []string{"a/*"}}})
	mux := http.NewServeMux()
	spy.mu.Lock()
	defer spy.mu.Unlock()
	for _, path := range settings.Register(mux) {
		path = strings.NewReplacer("{owner}", "acme", "{name}", "rpp").Replace(path)
		request, answer := httptest.NewRequest(http.MethodGet, apiPrefix+path, nil), httptest.NewRecorder()
		mux.ServeHTTP(answer, request)
		if err := spy.validate(request, answer); err != nil || answer.Code != http.StatusOK {
			t.Errorf("GET %s (%d): %v", path, answer.Code, err)
		}
	}
}
