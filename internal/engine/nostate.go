package engine

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/registry"
)

// OpenWithoutState is Open for a CLI workspace that has no state yet. The engine would write one to the bucket, so
// this gives it an empty one in Root. Its plan cannot be applied.
func OpenWithoutState(o Options) (*Session, error) {
	s, err := open(o, (*backend).localBlock)
	if err != nil {
		return nil, err
	}
	// An engine that could not lock the real state is refused here too.
	if _, err := s.backend.arguments(); err != nil {
		return nil, err
	}
	return s, os.MkdirAll(s.paths.InRoot(filepath.Join(localStates, o.Workspace.State.CLIWorkspace)), 0o700)
}

// ShareCredentials gives the engine the text of AWS's shared credentials file, until Root is removed.
func (s *Session) ShareCredentials(text string) error {
	// The backend names no profile, and must keep the credentials from the endpoint.
	if _, taken := s.workspace.Profiles["default"]; taken {
		text += "[" + ownProfile + "]\nregion = " + s.workspace.State.Region + "\n"
		s.env["AWS_PROFILE"] = ownProfile
	}
	home, err := os.OpenRoot(s.paths.InRoot(layout.HomeDir))
	if err != nil {
		return err
	}
	defer home.Close()
	backend, err := s.backendSection()
	if role := s.useRole(registry.Plan); role != "" {
		backend = sourceForPython + backend + role
	}
	return errors.Join(err, home.MkdirAll(".aws", 0o700), home.WriteFile(".aws/config", []byte(backend), 0o600), home.WriteFile(".aws/credentials", []byte(text), 0o600))
}
