package lab

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

const callerPath = ".github/workflows/rpp.yml"

// laterEvents matches what the first release's caller lacks.
var laterEvents = regexp.MustCompile(`(?m)^  (push|pull_request_review):\n.*\n|, closed`)

// caller is what `rpp init` writes for a team's repository: today, or in the first release.
func caller(first bool) (githubsim.File, error) {
	text, err := central.Files.ReadFile("caller/rpp.yml")
	if first {
		text = laterEvents.ReplaceAll(text, nil)
	}
	filled := strings.NewReplacer("__REPO__", centralRepo, "__REF_NAME__", strings.TrimPrefix(centralRef, "refs/heads/"))
	return githubsim.File{Path: callerPath, Data: []byte(filled.Replace(string(text)))}, err
}

// UpdateCaller commits today's caller to the default branch. That commit starts no run.
func (l *Lab) UpdateCaller(ctx context.Context) error {
	file, err := caller(false)
	if err != nil {
		return err
	}
	return l.GitHub.Land(ctx, "acme-admin", githubsim.Change{Message: "Update the caller", Files: Files{file}})
}

// startsRun asks the default branch's caller. One that cannot be read holds nothing back, so that a scenario can show
// what rpp makes of it.
func (l *Lab) startsRun(ctx context.Context, event githubsim.Event) bool {
	var workflow struct{ On yaml.Node }
	if yaml.Unmarshal(l.GitHub.File(ctx, callerPath), &workflow) != nil || workflow.On.IsZero() {
		return true
	}
	listed, types := slices.Contains(scalars(&workflow.On), event.Name), []string(nil)
	if workflow.On.Kind == yaml.MappingNode {
		filters := field(&workflow.On, event.Name)
		if listed = filters != nil; listed && field(filters, "types") != nil {
			types = scalars(field(filters, "types"))
		}
	}
	if types == nil && event.Name == "pull_request" {
		types = []string{"opened", "synchronize", "reopened"}
	}
	return listed && (types == nil || slices.Contains(types, event.Action()))
}

// scalars reads one word, or a list of them.
func scalars(node *yaml.Node) []string {
	words := []string{node.Value}
	for _, item := range node.Content {
		words = append(words, item.Value)
	}
	return words
}
