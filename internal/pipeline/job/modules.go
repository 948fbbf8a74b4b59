package job

import (
	"context"
	"errors"
	"net/url"

	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/secret"
)

// DownloadModules downloads a workspace's modules with the App's token, if they may need it. It ends the token before
// it returns, or fails.
func (a *Access) DownloadModules(ctx context.Context, session engine.ModuleGetter) error {
	j, workspace := a.job, a.workspace
	if j.Registry().Pipeline.GitHubApp == nil {
		return nil
	}
	server, err := url.Parse(j.Runner.ServerURL)
	if err != nil {
		return err
	}
	allowed := guard.AllowedRepositories(workspace, server, j.Repo.Owner())
	if allowed.Empty() || len(guard.Needs(session.Code(), j.Registry(), session.Workspace()).Allow.Modules) == 0 {
		return nil
	}
	token, err := j.contentsToken(ctx, allowed)
	if err != nil {
		return publicModules(ctx, session, server, err)
	}
	failure := session.GetModules(ctx, engine.GitAccess{Server: server, Token: token.Secret()})
	return errors.Join(failure, token.Revoke(context.WithoutCancel(ctx)))
}

// registryToken is read with the entry role. The code could read whatever the workspace's role can.
func (j *Job) registryToken(ctx context.Context, workspace *registry.Workspace, host string) (string, error) {
	token, err := secret.Read(ctx, j.Entry.Config(), workspace.RegistryTokens[host])
	if err != nil {
		return "", diag.Errorf(diag.Place{}, "the token for %s cannot be read: %v", host, err).
			WithFix("Try again. If it lasts, ask the platform team to check the secret under `registry_tokens`, and to apply `rpp iam`, so that %s may read it.", j.Entry.Role)
	}
	j.mask(token)
	return token, nil
}

func (j *Job) contentsToken(ctx context.Context, allowed guard.Repositories) (*github.Token, error) {
	app, err := j.githubApp(ctx)
	if err != nil {
		return nil, err
	}
	if allowed.All {
		return app.AllContentsToken(ctx, j.Repo.Owner())
	}
	return app.ContentsToken(ctx, j.Repo.Owner(), allowed.Names)
}

// publicModules tries without a token, since an App that is there for teams alone must not stop a public module.
func publicModules(ctx context.Context, session engine.ModuleGetter, server *url.URL, noToken error) error {
	err := session.GetModules(ctx, engine.GitAccess{Server: server})
	if err == nil {
		return nil
	}
	return diag.Errorf(diag.Place{}, "there is no token for private modules: %s\nWithout one, %v", diag.From(noToken).Message, err).
		WithFix("Try again. If it lasts, ask the platform team to check that the GitHub App may read contents, " +
			"and is installed on each of the organisation's repositories under allow.modules.")
}
