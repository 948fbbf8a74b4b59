// Package engine runs Terraform or OpenTofu on one workspace, with the registry's backend and a private environment.
package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// The engine's own files in a workspace's folder.
const (
	dataDir      = ".terraform"
	modulesDir   = dataDir + "/modules"
	lockFile     = ".terraform.lock.hcl"
	erroredState = "errored.tfstate"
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
	// Submodules are the git submodules that the export has as empty folders.
	Submodules []string
	// Network limits every command but Restore, which fetches providers and runs none of the code.
	Network sandbox.Network
}

// CodeDir is where a session expects the commit.
func CodeDir(root string) string { return filepath.Join(root, "code") }

// Session runs the engine on one export of a commit: Init and Plan, or Restore and Apply.
type Session struct {
	binary    release.Binary
	workspace *registry.Workspace
	root      string
	env       map[string]string
	secrets   map[string]string
	network   sandbox.Network
	// placeholders stand in a plan for the secrets that only an apply gets.
	placeholders map[string]string
	// tools is what the engine may read outside root.
	tools []string
	// exported is the code folder as it was before init.
	exported map[string]fingerprint
	// unfetched is what the export has in name only.
	unfetched unfetched
	// override is written only if initOptions cannot set the backend.
	override    overrideFile
	initOptions string
	// printedState is the state that an apply could only print.
	printedState []byte
	// hasChanges says whether the last plan would do anything.
	hasChanges bool
}

// Open prepares the private folder and puts the registry's backend in place. It starts no process.
func Open(_ context.Context, o Options) (*Session, error) { return open(o, (*Session).backendSource) }

func open(o Options, backend func(*Session) ([]byte, error)) (*Session, error) {
	root, err := filepath.Abs(o.Root)
	if err != nil {
		return nil, err
	}
	s := &Session{binary: o.Binary, workspace: o.Workspace, root: root, network: o.Network}
	if err := errors.Join(sandbox.Available(), o.Network.Available()); err != nil {
		return nil, err
	}
	if err := s.markSubmodules(o.Submodules); err != nil {
		return nil, err
	}
	if err := s.checkRealFolder(); err != nil {
		return nil, err
	}
	if err := s.checkFolder(); err != nil {
		return nil, err
	}
	if err := s.prepareEnvironment(o.Env, o.Mirror); err != nil {
		return nil, err
	}
	s.placeholders = s.standIns()
	if err := s.writeBackend(backend); err != nil {
		return nil, err
	}
	return s, nil
}

// checkFolder refuses a commit that brings the engine's own files: they would be taken for the engine's work.
func (s *Session) checkFolder() error {
	code, err := os.OpenRoot(CodeDir(s.root))
	if err != nil {
		return err
	}
	defer code.Close()
	for _, name := range []string{s.inRepo(dataDir), s.inRepo(erroredState)} {
		if _, err := code.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			return diag.Errorf(diag.Place{File: name}, "this belongs to the engine and must not be committed").
				WithFix("Remove it with `git rm -r --cached`, and list it in .gitignore.")
		}
	}
	return nil
}

// inRepo turns a name in the workspace's folder into a name in the repository.
func (s *Session) inRepo(name string) string { return path.Join(s.workspace.Dir, name) }

// onDisk turns a name in the workspace's folder into a path on this machine.
func (s *Session) onDisk(name string) string { return filepath.Join(CodeDir(s.root), s.inRepo(name)) }

// readRegular reads a file that the engine or the code left under Root. It refuses a link or a special file.
func (s *Session) readRegular(name string) ([]byte, error) {
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := checkParents(root, name); err != nil {
		return nil, err
	}
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errors.New("not a regular file of at most 1 GiB")}
	}
	return root.ReadFile(name)
}

// Binary is the engine that the session runs.
func (s *Session) Binary() release.Binary { return s.binary }
