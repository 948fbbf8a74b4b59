package registry

import "github.com/rpp-project/rpp/internal/diag"

// checkOrganisation requires one organisation for all repositories. An entry role is named after the repository
// without its owner, and trusts one organisation's id.
func (l *loader) checkOrganisation(drafts []draft, pipeline *Pipeline) {
	if pipeline == nil || pipeline.Repo == "" {
		return
	}
	home := pipeline.Repo.Owner()
	outside := func(n *node) bool { return n.string() != "" && Repo(n.text).Owner() != home }
	problem := func(n *node) diag.Diagnostic {
		return diag.Errorf(n.at, "%s is outside %s, the organisation of pipeline.repo", n.text, home).
			WithFix("Name a repository of %s. Another organisation needs an installation of its own.", home)
	}
	for _, e := range l.repos.entries {
		if outside(e.key) {
			l.add(problem(e.key))
		}
	}
	for _, d := range drafts {
		if repo := d.fields.get("repo"); outside(repo) {
			l.addFor(d.Name, "organisation", problem(repo))
		}
	}
}
