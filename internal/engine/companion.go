package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// OpenCompanion gives a session with the engine's environment and no code, for RunCompanion alone. Give it a Root of
// its own: what a program leaves in HOME must not steer a later download, which holds tokens.
func OpenCompanion(o Options) (*Session, error) {
	o.Role, o.Tokens = "", nil
	s, err := newSession(o)
	if err != nil {
		return nil, err
	}
	return s, s.prepareEnvironment(o.Env, o.Mirror)
}

// RunCompanion runs another program with what a plan may reach, and with what the spec adds to that.
func (s *Session) RunCompanion(ctx context.Context, spec sandbox.Spec, call sandbox.Call) error {
	env := map[string]string{}
	for _, layer := range []map[string]string{spec.Env, s.secrets, s.env} {
		maps.Copy(env, layer)
	}
	spec.Env, spec.Network = env, s.network
	spec.Read = slices.Concat(spec.Read, s.tools, []string{s.binary.Path, s.paths.InRoot(layout.ConfigFile)})
	spec.Write = append(spec.Write, s.paths.InRoot(layout.HomeDir), s.paths.InRoot(layout.TempDir))
	return spec.Run(ctx, call)
}
