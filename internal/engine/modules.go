package engine

import (
	"context"
	"io/fs"
	"maps"
	"net/url"
	"strconv"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// GitAccess lets git read from one GitHub server, whichever way a source names it.
type GitAccess struct {
	Server *url.URL
	// Token may be empty.
	Token string
}

// ModuleGetter is a session before its init.
type ModuleGetter interface {
	Code() fs.FS
	Workspace() *registry.Workspace
	GetModules(context.Context, GitAccess) error
}

// Download may fetch a session's modules ahead of init. Init fetches those that it leaves.
type Download func(context.Context, ModuleGetter) error

// InitAfter is Init, with a download before it.
func (s *Session) InitAfter(ctx context.Context, download Download) error {
	// Modules that were there first would be taken for the commit's, and would not be packed with the plan.
	if err := s.SnapshotFiles(); err != nil {
		return err
	}
	if err := download(ctx, s); err != nil {
		return err
	}
	return s.Init(ctx)
}

// GetModules downloads every module, nested ones too. It starts no provider, and is the only command with the token.
func (s *Session) GetModules(ctx context.Context, access GitAccess) error {
	return s.install(ctx, func(spec *sandbox.Spec) {
		spec.Network = sandbox.Network{}
		maps.Copy(spec.Env, access.environment())
	}, "get")
}

const (
	helperVariable = "RPP_GIT_PASSWORD"
	// gitHelper answers only when the server asks, so the token is in no address, message or file, and follows no redirect.
	gitHelper = `!answer() { if [ "$1" = get ]; then printf 'username=x-access-token\npassword=%s\n' "$` + helperVariable + `"; fi; }; answer`
)

func (a GitAccess) environment() map[string]string {
	server, host := a.Server.Scheme+"://"+a.Server.Host, a.Server.Hostname()
	settings := [][2]string{
		// An empty helper drops the runner's own, which could store the token.
		{"credential.helper", ""},
	}
	if a.Token != "" {
		settings = append(settings, [2]string{"credential." + server + ".helper", gitHelper})
	}
	for _, overSSH := range []string{"git@" + host + ":", "ssh://git@" + host + "/", "ssh://git@" + host + ":22/", "ssh://" + host + "/"} {
		settings = append(settings, [2]string{"url." + server + "/.insteadOf", overSSH})
	}
	env := gitEnvironment(settings...)
	env[helperVariable] = a.Token
	return env
}

// gitEnvironment configures the git that downloads modules.
func gitEnvironment(settings ...[2]string) map[string]string {
	// A commit can make its own folder look like a bare repository, whose settings would run a program.
	settings = append(settings, [2]string{"safe.bareRepository", "explicit"})
	env := map[string]string{
		"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": strconv.Itoa(len(settings)),
		// Without these, a clone that stalls holds the job until GitHub kills it.
		"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "60",
	}
	for i, setting := range settings {
		env["GIT_CONFIG_KEY_"+strconv.Itoa(i)], env["GIT_CONFIG_VALUE_"+strconv.Itoa(i)] = setting[0], setting[1]
	}
	return env
}
