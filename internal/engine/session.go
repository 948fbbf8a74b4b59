package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/planfile"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/engine/unfetched"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// Options describe one workspace's run.
type Options struct {
	Binary    release.Binary
	Workspace *registry.Workspace
	// Root is a private folder, with the commit already exported at CodeDir(Root). Keep its path short: a provider
	// listens on a socket under it. Code that calls abspath() needs the same Root at plan and at apply.
	Root string
	// Env is added to the allowlist.
	Env    map[string]string
	Mirror registry.Mirror
	Tokens RegistryTokens
	// Role, if set, is assumed by whatever names no credentials of its own. The backend keeps the workspace's.
	Role registry.RoleARN
	// Submodules are the git submodules that the export has as empty folders.
	Submodules []string
	// Network limits every command but Restore, which fetches providers and runs none of the code.
	Network sandbox.Network
}

// CodeDir is where a session expects the commit.
func CodeDir(root string) string { return layout.CodeDir(root) }

// Session runs the engine on one export of a commit: Init and Plan, or Restore and Apply.
type Session struct {
	binary    release.Binary
	workspace *registry.Workspace
	paths     layout.Paths
	env       map[string]string
	secrets   map[string]string
	tokens    RegistryTokens
	network   sandbox.Network
	role      registry.RoleARN
	// placeholders are what a plan gets in place of the secrets that only an apply gets.
	placeholders map[string]string
	// tools is what the engine may read outside root.
	tools []string
	// snapshot is the code folder as it was before init.
	snapshot  *planfile.Snapshot
	unfetched *unfetched.Files
	backend   *backend
	// printedState is the state that an apply could only print.
	printedState []byte
	// hasChanges says whether the last plan would do anything.
	hasChanges bool
}

// Open prepares the private folder and puts the registry's backend in place. It starts no process.
func Open(_ context.Context, o Options) (*Session, error) { return open(o, (*backend).s3Block) }

func newSession(o Options) (*Session, error) {
	root, err := filepath.Abs(o.Root)
	s := &Session{binary: o.Binary, workspace: o.Workspace, paths: layout.Paths{Root: root, Dir: o.Workspace.Dir}, tokens: o.Tokens, network: o.Network, role: o.Role}
	return s, errors.Join(err, sandbox.Available(), o.Network.Available())
}

func open(o Options, backendBlock func(*backend) ([]byte, error)) (*Session, error) {
	s, err := newSession(o)
	if err != nil {
		return nil, err
	}
	if s.unfetched, err = unfetched.Mark(s.paths, o.Workspace.Engine, o.Submodules); err != nil {
		return nil, err
	}
	if err := s.checkRealFolder(); err != nil {
		return nil, err
	}
	if err := s.checkNoEngineFiles(); err != nil {
		return nil, err
	}
	if err := s.prepareEnvironment(o.Env, o.Mirror); err != nil {
		return nil, err
	}
	s.placeholders = s.secretPlaceholders()
	s.backend = &backend{paths: s.paths, workspace: s.workspace, binary: s.binary, env: s.env, hasProfile: s.backendHasProfile()}
	if err := s.backend.write(backendBlock); err != nil {
		return nil, err
	}
	return s, nil
}

// checkNoEngineFiles refuses a commit that brings the engine's own files: they would be taken for the engine's work.
func (s *Session) checkNoEngineFiles() error {
	code, err := os.OpenRoot(CodeDir(s.paths.Root))
	if err != nil {
		return err
	}
	defer code.Close()
	for _, name := range []string{s.paths.InRepo(layout.DataDir), s.paths.InRepo(layout.ErroredState)} {
		if _, err := code.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			return diag.Errorf(diag.Place{File: name}, "this belongs to the engine and must not be committed").
				WithFix("Remove it with `git rm -r --cached`, and list it in .gitignore.")
		}
	}
	return nil
}

// Binary is the engine that the session runs.
func (s *Session) Binary() release.Binary { return s.binary }

// Workspace is the one whose folder the engine runs in.
func (s *Session) Workspace() *registry.Workspace { return s.workspace }

// Code is the export as it is now, with the modules that init downloaded. It follows no link out of the export.
func (s *Session) Code() fs.FS { return s.paths.Code() }
