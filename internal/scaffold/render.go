package scaffold

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/rpp-project/rpp/docs"
	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	settingsFile    = "actions/setup/installation.env"
	codeOwners      = ".github/CODEOWNERS"
	rulesFolder     = "checks/"
	starterRegistry = "starter/registry.yaml"
)

// starterPlaces says where the templates go that are written only once.
var starterPlaces = map[string]string{"starter/CODEOWNERS": codeOwners, "starter/README.md": "README.md"}

// files holds contents by slash-separated path.
type files map[string][]byte

// render fills the templates in. The registry's formats let through nothing that means something to YAML or a shell,
// but for the release's address, which goes only into the settings file.
func render(options Options, source *source) (own, starters files, err error) {
	pipeline := source.pipeline
	kind, refName := "branches", strings.TrimPrefix(pipeline.Ref, "refs/heads/")
	if tag, isTag := strings.CutPrefix(pipeline.Ref, "refs/tags/"); isTag {
		kind, refName = "tags", tag
	}
	organisation, _, _ := strings.Cut(pipeline.RepoAsSpelled(), "/")
	runsOn, chosenRunner := runnerExpressions(pipeline.Runners)
	fill := strings.NewReplacer(
		"__RUNS_ON__", runsOn, "__RUNNER__", chosenRunner,
		"__REPO__", pipeline.RepoAsSpelled(), "__REF__", pipeline.Ref, "__REF_NAME__", refName, "__REF_KIND__", kind,
		"__ACCOUNT__", pipeline.Account, "__REGION__", pipeline.Region, "__BUCKET__", pipeline.Bucket,
		"__PUBLISHER_ROLE__", string(iam.PartitionOf(pipeline.Region).Role(pipeline.Account, iam.PublisherRoleName)),
		"__RELEASE_URL__", pipeline.Release.URL, "__RELEASE_SHA256__", pipeline.Release.SHA256,
		"__CHECKS__", strings.Join(source.checks, ","),
		"__REGISTRY__", source.name, "__OWNERS__", cmp.Or(strings.Join(options.Owners, " "), "@"+organisation+"/platform"),
	)
	own, starters = files{path.Join("docs", docs.DeveloperPage): docs.ForDevelopers}, files{}
	err = fs.WalkDir(options.Templates, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == starterRegistry || path.Ext(name) == ".go" {
			return err
		}
		content, err := fs.ReadFile(options.Templates, name)
		if !isRule(name) {
			content = []byte(fill.Replace(string(content)))
			if len(pipeline.Runners) == 0 {
				content = runnerInput.ReplaceAll(content, nil)
			}
			if pipeline.Actions == registry.ActionsByName {
				content = ownAction.ReplaceAll(content, []byte("${1}"+pipeline.RepoAsSpelled()+"/${2}@"+refName))
			}
		}
		switch place, isStarter := starterPlaces[name]; {
		case !isStarter:
			own[name] = content
		// A file that is written once waits until the organisation's name is known.
		case pipeline.Repo != starterRepo || len(options.Owners) > 0:
			starters[place] = content
		}
		return err
	})
	return own, starters, err
}
