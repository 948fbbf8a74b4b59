package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/sensitive"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// workdir is one workspace's own export of its source, with an engine.
type workdir struct {
	request  Request
	engine   *engine.Session
	endpoint *role.Endpoint
	options  engine.Options
	// root is what a Terragrunt unit has come to, and nil for a plain root.
	root *tgcode.Root
	// withoutState gives the engine an empty state in Root.
	withoutState bool
	// finder is set once the engine has credentials.
	finder *sensitive.Finder
	// removed waits for the removal, once that has begun.
	removed func() error
}

// prepare exports the source and finds the engine. It runs none of the code.
func (w *workdir) prepare(ctx context.Context, engineVersion string) (err error) {
	r := w.request
	if err := os.Mkdir(r.Root, 0o700); err != nil {
		return err
	}
	w.options = engine.Options{Workspace: r.Workspace, Root: r.Root, Mirror: r.mirror(), Submodules: r.Source.Submodules}
	exported := make(chan error, 1)
	go func() { exported <- r.Source.Export(ctx, engine.CodeDir(r.Root)) }()
	if err := cmp.Or(w.findEngine(ctx, engineVersion), <-exported); err != nil {
		return err
	}
	if w.options.Tokens, err = r.registryTokens(ctx); err != nil {
		return err
	}
	if w.endpoint, err = role.Listen(); err != nil {
		return err
	}
	w.options.Env = w.endpoint.Env()
	r.Secrets.Add(w.options.Env[role.EndpointTokenVariable])
	return nil
}

func (w *workdir) findEngine(ctx context.Context, version string) error {
	r := w.request
	r.say(strings.TrimSpace(fmt.Sprintf("Finding %s %s", r.Workspace.Engine, version)))
	binary, err := release.Find(ctx, release.Request{Engine: r.Workspace.Engine, Version: version, Mirror: r.mirror(), CacheDir: r.EngineCache})
	if w.options.Binary = binary; err == nil {
		r.say(fmt.Sprintf("  %s is %s", binary.Path, binary.Version))
	}
	return err
}

// open readies the engine, which has no credentials yet.
func (w *workdir) open(ctx context.Context) (err error) {
	options := w.options
	if w.root != nil {
		options.Workspace, options.Role = w.root.Workspace(options.Workspace), w.root.Role
	}
	if w.withoutState {
		w.engine, err = engine.OpenWithoutState(options)
	} else {
		w.engine, err = engine.Open(ctx, options)
	}
	if err == nil {
		w.request.Secrets.Add(sensitive.InVariables(w.engine.Code(), options.Workspace)...)
	}
	return err
}

func (r Request) registryTokens(ctx context.Context) (engine.RegistryTokens, error) {
	tokens := engine.RegistryTokens{}
	for _, host := range slices.Sorted(maps.Keys(r.Workspace.RegistryTokens)) {
		token, err := r.RegistryToken(ctx, host)
		if err != nil {
			return nil, err
		}
		tokens[host] = token
		r.Secrets.Add(token, strings.TrimSpace(token))
	}
	return tokens, nil
}

// serve lets the engine act with a session.
func (w *workdir) serve(ctx context.Context, access Access, session *role.Session) error {
	w.finder = sensitive.NewFinder(w.request.Secrets, w.request.Registry, w.request.Workspace, session.StateConfig(), session.Config())
	w.endpoint.Serve(session)
	return access.SetProfiles(ctx, w.engine)
}

func (w *workdir) handOverSecrets(ctx context.Context, access Access, session *role.Session) error {
	env, err := access.Secrets(ctx, session)
	w.engine.SetSecrets(env)
	return err
}

// startRemoval removes everything, the saved plan included, while the caller records the result.
func (w *workdir) startRemoval() {
	if w.removed != nil {
		return
	}
	w.removed = sync.OnceValue(func() error {
		if w.endpoint != nil {
			_ = w.endpoint.Close() // Nothing is waiting for an answer.
		}
		return engine.Remove(w.request.Root)
	})
	go w.removed() //nolint:errcheck // close gives the same error.
}

func (w *workdir) close() error {
	w.startRemoval()
	return w.removed()
}

// shownPlan is a saved plan as rpp and people read it. Its text and its JSON hold secrets.
type shownPlan struct {
	change.Reading
	engine.Shown
}

// show reads the saved plan. From here on, the values that it marks sensitive are masked.
func (w *workdir) show(ctx context.Context) (shownPlan, error) {
	shown, err := w.engine.Show(ctx)
	if err != nil {
		return shownPlan{}, err
	}
	reading, err := change.Read(shown.JSON)
	w.request.Secrets.Add(reading.Secrets...)
	return shownPlan{reading, shown}, err
}
