package caller

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/registry"
)

const calls = "\njobs:\n  rpp:\n    uses: Acme/RPP/.github/workflows/rpp.yml@main\n"

var pipeline = &registry.Pipeline{Repo: "acme/rpp", Ref: "refs/heads/main"}

func wantRuns(t *testing.T, files map[string]string, want bool) {
	t.Helper()
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[Folder+"/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	if got, err := RunsOnPush(tree, pipeline, "main"); got != want || err != nil {
		t.Errorf("%q: got %t, %v", files, got, err)
	}
}

func TestWhichTriggersTakeEveryPush(t *testing.T) {
	for on, want := range map[string]bool{
		"push":                                  true,
		"[pull_request, push]":                  true,
		"{push: , schedule: [{cron: x}]}":       true,
		"{push: {branches: main, tags: [v1]}}":  true,
		"{push: {branches-ignore: ['dev/**']}}": true,
		"pull_request":                          false,
		"":                                      false,
		"{push: {branches: [master]}}":          false,
		"{push: {branches: ['**', '!main']}}":   false,
		"{push: {branches-ignore: ['m*']}}":     false,
		"{push: {branches: [main], branches-ignore: [x]}}":   false,
		"{push: {tags: ['*']}}":                              false,
		"{push: {paths: ['**']}}":                            false,
		"{push: {branches: [main], paths-ignore: [docs/*]}}": false,
	} {
		wantRuns(t, map[string]string{"rpp.yml": "on: " + on + calls}, want)
	}
}

func TestWhichFilesAreCallers(t *testing.T) {
	const good = "on: push" + calls
	wantRuns(t, nil, false)
	wantRuns(t, map[string]string{"a.yml": "on: [", "rpp.yml": "on: pull_request" + calls, "terraform.yaml": "\ufeff" + strings.ReplaceAll(good, "\n", "\r\n")}, true)
	wantRuns(t, map[string]string{"rpp.yml.off": good, "old/rpp.yml": good, "broken.yml": good + "  [", "empty.yml": ""}, false)
	wantRuns(t, map[string]string{"ci.yml": "on: push\njobs: {test: {runs-on: x}}", "rpp.yml": "on: pull_request" + calls}, false)
	wantRuns(t, map[string]string{"a.yml": strings.Replace(good, "Acme", "other", 1), "b.yml": strings.Replace(good, "rpp.yml", "plan.yml", 1)}, false)
}

// unreadable fails to open one name.
type unreadable struct {
	tree fs.FS
	name string
}

func (u unreadable) Open(name string) (fs.File, error) {
	if name == u.name {
		return nil, fs.ErrPermission
	}
	return u.tree.Open(name)
}

func TestAFailureToReadIsNoAnswer(t *testing.T) {
	for _, name := range []string{Folder, Path} {
		if _, err := RunsOnPush(unreadable{fstest.MapFS{Path: {}}, name}, pipeline, "main"); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
