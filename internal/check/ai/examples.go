package ai

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// A model wrote and labelled these changes. Their plans are abridged, and did not come from Terraform.
//
//go:embed examples/*.txtar
var exampleFiles embed.FS

// example is a change with a known answer. The model sees only its diff and its plan.
type example struct {
	About string `yaml:"about"`
	// Fault lists the categories that describe what is wrong. A good change has none.
	Fault []string `yaml:"fault"`

	name, diff, plan string
}

func loadExamples() ([]example, error) {
	names, err := fs.Glob(exampleFiles, "examples/*.txtar")
	if err != nil {
		return nil, err
	}
	var examples []example
	for _, name := range names {
		text, err := exampleFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		archive := txtar.Parse(text)
		e := example{name: strings.TrimSuffix(path.Base(name), ".txtar")}
		if err := yaml.Unmarshal(archive.Comment, &e); err != nil || len(archive.Files) != 2 {
			return nil, fmt.Errorf("%s must hold its labels, a diff and a plan", name)
		}
		e.diff, e.plan = string(archive.Files[0].Data), string(archive.Files[1].Data)
		examples = append(examples, e)
	}
	return examples, nil
}

func (e example) request(model *registry.Model) Request {
	return Request{Model: model, Workspace: &registry.Workspace{Name: "shop-prod"}, Diff: e.diff, Plan: e.plan, Summary: e.summary(), withoutLow: true}
}

var (
	planHeading    = regexp.MustCompile(`(?m)^  # (\S+) will be (\w+)`)
	headingActions = map[string]registry.Action{"created": registry.Create, "updated": registry.Update, "destroyed": registry.Delete}
)

func (e example) summary() (summary change.Summary) {
	for _, heading := range planHeading.FindAllStringSubmatch(e.plan, -1) {
		summary.Resources = append(summary.Resources, change.Resource{Address: heading[1], Action: headingActions[heading[2]]})
	}
	return summary
}
