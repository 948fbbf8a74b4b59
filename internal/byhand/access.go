package byhand

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/rpp-project/rpp/internal/awsclient"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/secret"
)

const identityTimeout = 20 * time.Second

// signIn finds the person's credentials, and says whose they are. rpp does this, and not the engine, which cannot see
// the person's files.
func (p *planning) signIn(ctx context.Context) (aws.Config, error) {
	p.say("Finding your AWS credentials")
	own, _, err := p.load(ctx, "")
	if err != nil {
		return own, err
	}
	ctx, cancel := context.WithTimeout(ctx, identityTimeout)
	defer cancel()
	who, err := sts.NewFromConfig(own).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return own, diag.Errorf(diag.Place{}, "AWS did not confirm your credentials: %v", err).WithFix(awsclient.HowToSignIn)
	}
	p.say("  you are %s", aws.ToString(who.Arn))
	return own, nil
}

// load follows the SDK's default chain, or one profile.
func (p *planning) load(ctx context.Context, profile string) (aws.Config, aws.Credentials, error) {
	own, held, err := awsclient.SignIn(ctx, p.Workspace.State.Region, profile)
	p.secrets.Add(held.SecretAccessKey, held.SessionToken)
	return own, held, err
}

// Session gives the engine the person's credentials.
func (p *planning) Session(ctx context.Context) (*role.Session, error) { return role.Own(ctx, p.own) }

// Secrets reads the plan's secrets with those credentials.
func (p *planning) Secrets(ctx context.Context, _ *role.Session) (map[string]string, error) {
	secrets, err := secret.ForPhase(ctx, p.own, p.Workspace, registry.Plan)
	if err != nil {
		return nil, p.explain(err).WithFix("Check that the secret exists, and that your credentials may read it.")
	}
	p.secrets.Add(slices.Collect(maps.Values(secrets))...)
	return secrets, nil
}

// SetProfiles gives the engine the person's own profiles.
func (p *planning) SetProfiles(ctx context.Context, to *engine.Session) error {
	return to.ShareCredentials(p.profiles(ctx))
}

// profiles gives a credentials file with the person's own profile for each that the registry lists. One that fails is
// only a warning, since a backend block may be all that names it.
func (p *planning) profiles(ctx context.Context) string {
	var file strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p.Workspace.Profiles)) {
		_, held, err := p.load(ctx, name)
		if errors.As(err, new(config.SharedConfigProfileNotExistError)) {
			err = errors.New("your AWS configuration does not have it")
		}
		if err != nil {
			p.note(diag.Warningf(diag.Place{}, "the code cannot use the profile %q: %v", name, err).
				WithFix("Define it, or sign in to it. In the pipeline it stands for %s.", p.Workspace.Profiles[name].Plan))
			continue
		}
		fmt.Fprintf(&file, "[%s]\naws_access_key_id = %s\naws_secret_access_key = %s\naws_session_token = %s\n",
			name, held.AccessKeyID, held.SecretAccessKey, held.SessionToken)
	}
	return file.String()
}

// registryToken prefers the person's own, since few people may read the pipeline's.
func (p *planning) registryToken(ctx context.Context, host string) (string, error) {
	variable := engine.TokenVariable(host)
	if token := os.Getenv(variable); token != "" {
		return token, nil
	}
	token, err := secret.Read(ctx, p.own, p.Workspace.RegistryTokens[host])
	if err != nil {
		return "", diag.Errorf(diag.Place{}, "the token for %s cannot be read: %v", host, err).WithFix("Put a token of your own in %s.", variable)
	}
	return token, nil
}

// DownloadModules lends the person's GitHub token, if there is one, to a command that starts no provider.
func (p *planning) DownloadModules(ctx context.Context, session engine.ModuleGetter) error {
	token := os.Getenv("GH_TOKEN")
	if token == "" {
		return nil
	}
	p.secrets.Add(token)
	server, err := url.Parse(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com"))
	if err != nil || server.Host == "" {
		return diag.Errorf(diag.Place{}, "GITHUB_SERVER_URL is not an address").WithFix("Write it as https://HOST, or unset it.")
	}
	return session.GetModules(ctx, engine.GitAccess{Server: server, Token: token})
}
