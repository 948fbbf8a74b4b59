package registry

import (
	"cmp"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

const defaultRef = "refs/heads/main"

func (l *loader) pipeline() *Pipeline {
	e, given := l.single["pipeline"]
	if !given {
		return nil
	}
	n := e.value
	l.require("the registry", "pipeline", n, pipelineShape)
	release, mirror := n.get("release"), n.get("mirror")
	spelling := n.get("repo").string()
	pipeline := &Pipeline{
		Repo:     NewRepo(spelling),
		Issuer:   n.get("issuer").string(),
		Actions:  ActionsForm(unless(ownCommitWord, n.get("actions"))),
		Ref:      cmp.Or(n.get("ref").string(), defaultRef),
		OwnerID:  n.get("owner_id").number(),
		Account:  n.get("account").string(),
		Region:   n.get("region").string(),
		Bucket:   n.get("bucket").string(),
		Release:  Release{URL: release.get("url").string(), SHA256: release.get("sha256").string()},
		Model:    l.model(n.get("model")),
		Emulator: l.emulator(n.get("emulator")),
		Mirror: Mirror{
			Terraform:  mirror.get("terraform").string(),
			OpenTofu:   mirror.get("opentofu").string(),
			Terragrunt: mirror.get("terragrunt").string(),
			Providers:  mirror.get("providers").string(),
		},
		Source: e.key.at,
	}
	for _, e := range n.get("runners").fields() {
		if pipeline.Runners == nil {
			pipeline.Runners = map[RunnerName][]string{}
		}
		l.checkRunner(e, pipeline)
		if pipeline.Runners[RunnerName(e.key.text)] = texts[string](e.value); e.value.kind.isScalar() {
			pipeline.Runners[RunnerName(e.key.text)] = []string{e.value.text}
		}
	}
	if spelling != string(pipeline.Repo) {
		pipeline.RepoSpelling = spelling
	}
	if app := n.get("github_app"); app != nil {
		pipeline.GitHubApp = &GitHubApp{ID: app.get("id").number(), PrivateKey: SecretARN(app.get("private_key").string())}
	}
	return pipeline
}

func (l *loader) checkRunner(e entry, pipeline *Pipeline) {
	if e.value.is(list) && len(e.value.items) == 0 {
		l.add(diag.Errorf(e.value.at, "runner %s has no label", e.key.text).WithFix("List the labels that runs-on would have, such as [self-hosted, private]."))
	}
	// A workflow compares names without case.
	for other := range pipeline.Runners {
		if strings.EqualFold(string(other), e.key.text) {
			l.add(diag.Errorf(e.key.at, "runner %s differs only by case from %s", e.key.text, other).WithFix("Names ignore case. Rename or remove one of them."))
		}
	}
}

func (l *loader) model(n *node) *Model {
	if n == nil {
		return nil
	}
	model := &Model{
		API:     ModelAPI(n.get("api").string()),
		ID:      n.get("id").string(),
		Region:  n.get("region").string(),
		URL:     n.get("url").string(),
		APIKey:  SecretARN(n.get("api_key").string()),
		Context: int(n.get("context").number()),
	}
	if model.API == OpenAI && n.get("url") == nil {
		l.add(diag.Errorf(n.at, "pipeline.model.url is missing, and the %s API needs it", OpenAI).WithFix("Add url: the API's address."))
	}
	return model
}

func (l *loader) repoSettings() map[Repo]RepoSettings {
	if len(l.repos.entries) == 0 {
		return nil
	}
	repos, pinned := map[Repo]RepoSettings{}, map[int64]entry{}
	for _, e := range l.repos.entries {
		id := e.value.get("id")
		if first, again := pinned[id.number()]; again && id.number() != 0 {
			l.add(diag.Errorf(id.at, "%s has the same id as %s at %s", e.key.text, first.key.text, first.key.at).
				WithFix("Find its own with: gh api repos/%s --jq .id", e.key.text))
		}
		pinned[id.number()] = e
		repos[Repo(e.key.text)] = RepoSettings{ID: id.number(), Ignore: texts[string](e.value.get("ignore"))}
	}
	return repos
}

func (l *loader) buildTeams() map[TeamName]*Team {
	teams := map[TeamName]*Team{}
	for _, e := range l.teams.entries {
		n := e.value
		teams[TeamName(e.key.text)] = &Team{
			Name:        TeamName(e.key.text),
			Description: n.get("description").string(),
			Members:     texts[Login](n.get("members")),
			GitHub:      texts[GitHubTeam](n.get("github")),
			Email:       n.get("email").string(),
			Source:      e.key.at,
		}
		if !n.is(refused) && listsNothing(n.get("members")) && listsNothing(n.get("github")) {
			l.add(diag.Errorf(e.key.at, "team %s has no members, so nobody could approve", e.key.text).
				WithFix("List logins under members, or GitHub teams under github."))
		}
		if team := n.get("defaults").get("team"); team != nil {
			l.add(diag.Errorf(team.at, "the defaults of team %s cannot set team", e.key.text).
				WithFix("Remove it: they apply to the workspaces that name this team."))
		}
		l.teamDefaults = l.teamDefaults || n.get("defaults") != nil
	}
	return teams
}

func listsNothing(n *node) bool {
	return n == nil || ((n.is(list) || n.is(mapping)) && len(n.items)+len(n.entries) == 0)
}

// findTeam and findWorkspace look up a name that a workspace's field holds, and report one that is unknown.
func (l *loader) findTeam(workspace WorkspaceName, label string, n *node) (entry, bool) {
	return l.lookUp(&l.teams, "team", workspace, label, n)
}

func (l *loader) findWorkspace(workspace WorkspaceName, label string, n *node) (entry, bool) {
	return l.lookUp(&l.workspaces, "workspace", workspace, label, n)
}

func (l *loader) lookUp(in *section, noun string, workspace WorkspaceName, label string, n *node) (entry, bool) {
	if n.string() == "" {
		return entry{}, false
	}
	e, known := in.find(n.text)
	if !known && !in.damaged {
		l.addFor(workspace, label, diag.Errorf(n.at, "%s: %s names the unknown %s %s", workspace, label, noun, quote(n.text)).
			WithFix("%s", l.suggest(n.text, in.names, "Use a name that is defined under "+noun+"s.")))
	}
	return e, known
}
