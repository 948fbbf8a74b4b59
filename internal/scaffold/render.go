package scaffold

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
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
	organisation, _, _ := strings.Cut(string(pipeline.Repo), "/")
	fill := strings.NewReplacer(
		"__REPO__", string(pipeline.Repo), "__REF__", pipeline.Ref, "__REF_NAME__", refName, "__REF_KIND__", kind,
		"__ACCOUNT__", pipeline.Account, "__REGION__", pipeline.Region, "__BUCKET__", pipeline.Bucket,
		"__PUBLISHER_ROLE__", string(iam.PartitionOf(pipeline.Region).Role(pipeline.Account, iam.PublisherRoleName)),
		"__RELEASE_URL__", pipeline.Release.URL, "__RELEASE_SHA256__", pipeline.Release.SHA256,
		"__CHECKS__", strings.Join(source.checks, ","),
		"__REGISTRY__", source.name, "__OWNERS__", cmp.Or(strings.Join(options.Owners, " "), "@"+organisation+"/platform"),
	)
	own, starters = files{}, files{}
	err = fs.WalkDir(options.Templates, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == starterRegistry || path.Ext(name) == ".go" {
			return err
		}
		content, err := fs.ReadFile(options.Templates, name)
		if !isRule(name) {
			content = []byte(fill.Replace(string(content)))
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

var call = regexp.MustCompile(`(?m)^[ -]*uses: *["']?([^\s"']+)`)

func calls(content []byte) []string {
	var addresses []string
	for _, match := range call.FindAllSubmatch(content, -1) {
		addresses = append(addresses, string(match[1]))
	}
	return addresses
}

// checkCalls finds a skipped file that still names an earlier repository, ref or registry.
func (p *Plan) checkCalls(name string, wanted []byte, repo registry.Repo) error {
	if !slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Path == name && c.Action == Skip }) || isRule(name) {
		return nil
	}
	current, err := p.read(name)
	for _, address := range slices.Compact(slices.Sorted(slices.Values(calls(wanted)))) {
		if strings.HasPrefix(address, string(repo)+"/") && !slices.Contains(calls(current), address) {
			p.lacks(name, address)
		}
	}
	for _, setting := range workflowSetting.FindAll(wanted, -1) {
		if !bytes.Contains(append(clean(current), '\n'), setting) {
			p.lacks(name, strings.TrimSpace(string(setting)))
		}
	}
	return err
}

var workflowSetting = regexp.MustCompile(`ref: refs/\S+|--registry \S+`)

func (p *Plan) lacks(name, text string) {
	p.Unfinished = append(p.Unfinished, diag.Warningf(diag.Place{File: p.path(name)}, "this edited file does not say %s", text).
		WithFix("Correct it by hand, or delete it and run `rpp init` again."))
}
