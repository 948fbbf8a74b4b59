package e2e

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/testenv"
)

//go:embed testdata/base.txtar
var base string

// rig is a running lab that fails its test.
type rig struct {
	*lab.Lab
	t *testing.T
}

// start starts a lab from txtar text merged over testdata/base.txtar, and plays the text's steps, if it has any.
func start(t *testing.T, text string, options lab.Options) rig {
	t.Helper()
	return play(t, overBase(t, t.Name(), text), options)
}

func parse(t *testing.T, name, text string) *lab.Scenario {
	t.Helper()
	scenario, problems := lab.Parse(name, []byte(text))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return scenario
}

// overBase reads a scenario whose files win over the base's. A registry folder replaces the base's registry.
func overBase(t *testing.T, name, text string) *lab.Scenario {
	t.Helper()
	under := parse(t, "testdata/base.txtar", base).Files
	// The base's files go last, so that messages keep the text's line numbers.
	_, baseFiles, _ := strings.Cut(base, "\n-- ")
	scenario := parse(t, name, strings.TrimSuffix(text, "\n")+"\n-- "+baseFiles)
	own := scenario.Files[:len(scenario.Files)-len(under)]
	if len(own.Folder("central/registry")) > 0 {
		under = slices.DeleteFunc(under, func(f githubsim.File) bool { return f.Path == "central/registry.yaml" })
	}
	scenario.Files = slices.Concat(under, own)
	return scenario
}

func play(t *testing.T, scenario *lab.Scenario, options lab.Options) rig {
	t.Helper()
	testenv.Tool(t, engineProgram)
	if engine != "terraform" {
		setDefaultEngine(t, scenario.Files)
	}
	options.RPP = rpp
	l, err := lab.Start(t.Context(), scenario.Files, options)
	check(t, err)
	t.Cleanup(func() { check(t, l.Close()) })
	r := rig{l, t}
	for _, line := range scenario.Lines {
		if err := l.Do(t.Context(), line.Text); err != nil {
			r.fatalf("%v", line.Locate(err))
		}
	}
	return r
}

var registryFile = regexp.MustCompile(`^[^/]+/registry(/.+)?\.ya?ml$`)

// setDefaultEngine adds the engine to each registry's defaults, unless they name one.
func setDefaultEngine(t *testing.T, files lab.Files) {
	t.Helper()
	for i, file := range files {
		var document yaml.Node
		if !registryFile.MatchString(file.Path) || yaml.Unmarshal(file.Data, &document) != nil || len(document.Content) == 0 {
			continue
		}
		if defaults := field(document.Content[0], "defaults"); defaults != nil && field(defaults, "engine") == nil {
			defaults.Content = append(defaults.Content,
				&yaml.Node{Kind: yaml.ScalarNode, Value: "engine"}, &yaml.Node{Kind: yaml.ScalarNode, Value: engine})
			data, err := yaml.Marshal(&document)
			check(t, err)
			files[i].Data = data
		}
	}
}

func field(mapping *yaml.Node, name string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if len(pair) == 2 && pair[0].Value == name {
			return pair[1]
		}
	}
	return nil
}

// do plays steps and checks expectations.
func (r rig) do(lines ...string) {
	r.t.Helper()
	for _, line := range lines {
		if err := r.Do(r.t.Context(), line); err != nil {
			r.fatalf("%s: %v", line, err)
		}
	}
}

// job gives the last step's job of this name, such as "route" or "plan app".
func (r rig) job(name string) lab.Job {
	r.t.Helper()
	jobs := r.LastStep().Jobs
	i := slices.IndexFunc(jobs, func(job lab.Job) bool { return job.Name() == name })
	if i < 0 {
		r.fatalf("the last step ran no job %q", name)
	}
	return jobs[i]
}

// fatalf ends the test, and shows what the last step did.
func (r rig) fatalf(format string, args ...any) {
	r.t.Helper()
	var text strings.Builder
	seen := r.LastStep()
	for _, job := range seen.Jobs {
		fmt.Fprintf(&text, "--- job %s: exit status %d\n%s", job.Name(), job.Exit, job.Log)
	}
	for _, comment := range seen.Comments() {
		fmt.Fprintf(&text, "--- comment on #%d\n%s\n", comment.Pull, comment.Body)
	}
	for _, status := range seen.Statuses {
		fmt.Fprintf(&text, "--- status %s: %s: %s\n", status.Context, status.State, status.Description)
	}
	r.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), &text)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}
