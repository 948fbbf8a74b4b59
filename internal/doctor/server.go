package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

const tryServer = "Set GITHUB_API_URL to your server's API, and GH_TOKEN to a token that may read the central repository."

// server is the GitHub that holds the central repository. Only a GitHub Enterprise Server has a version.
type server struct{ host, version string }

func (c *checker) readServer(ctx context.Context) (server, error) {
	repo, profile, err := c.central()
	if err != nil {
		return server{}, err
	}
	version, err := repo.Administration().ServerVersion(ctx)
	return server{host: strings.ToLower(profile.Host), version: version}, err
}

func (s server) issuer() string {
	switch {
	case s.version != "":
		return "https://" + s.host + "/_services/token"
	case strings.HasSuffix(s.host, ".ghe.com"):
		return "https://token.actions." + s.host
	}
	return registry.DefaultIssuer
}

func (c *checker) issuer(_ context.Context, t *task) {
	pipeline := c.Registry.Pipeline
	if on, err := c.server(); err != nil {
		t.notChecked(pipeline.Source, "the issuer", err, tryServer)
	} else {
		t.add(checkIssuer(on, pipeline)...)
	}
}

func checkIssuer(on server, pipeline *registry.Pipeline) diag.List {
	has, want := pipeline.IssuerURL(), on.issuer()
	if has == want {
		return nil
	}
	if slug, ok := strings.CutPrefix(has, want+"/"); ok && on.version == "" && slug != "" && !strings.Contains(slug, "/") {
		// No token can make this check, so an error would keep a sound installation red for ever.
		d := unread(pipeline.Source, "that the issuer ends in /"+slug, errors.New("GitHub's API does not show include_enterprise_slug"),
			"See that the enterprise "+slug+" has it turned on. The self-test checks a real token: `"+SelfTest+"`.")
		d.Severity = diag.Warning
		return diag.List{d}
	}
	return diag.List{diag.Errorf(pipeline.Source, "the roles trust the issuer %s, and the tokens of %s come from %s", has, on.host, want).
		WithFix("Set pipeline.issuer to %s, then apply the output of `rpp iam`. If the repositories are on another server, set GITHUB_API_URL instead.", want)}
}

// checkOwnCommit finds `$/` on a GitHub Enterprise Server, of which no release is known to have it.
func checkOwnCommit(on server, uses []use, pipeline *registry.Pipeline) diag.List {
	at := pipeline.Source
	i := slices.IndexFunc(uses, use.AtOwnCommit)
	if on.version == "" || i < 0 && pipeline.Actions == registry.ActionsByName {
		return nil
	} else if i >= 0 {
		at = uses[i].at
	}
	return diag.List{diag.Errorf(at, "the central workflows are to call their actions with `$/`, which GitHub Enterprise Server %s lacks", on.version).
		WithFix("Set pipeline.actions to %s, run `rpp init .` and merge.", registry.ActionsByName)}
}
