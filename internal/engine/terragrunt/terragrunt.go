// Package terragrunt has the real Terragrunt say what a unit is, inside the sandbox, and puts the result into a run's export.
//
// Terragrunt only ever renders. It downloads nothing, starts no engine on the code, and is given no state's address.
package terragrunt

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// The folders of a session, in the run's Root.
const (
	ownDir      = "unit"
	checkoutDir = ownDir + "/checkout"
	fetchDir    = ownDir + "/fetch"
)

// Session works on one export of a commit, before the engine is opened there.
type Session struct {
	program release.Terragrunt
	options engine.Options
	// Companion takes the profiles and secrets that Terragrunt and the hooks get.
	Companion *engine.Session
	paths     layout.Paths
	exported  stamps
}

// Open starts no process. The options are those of the unit's own workspace.
func Open(program release.Terragrunt, o engine.Options) (_ *Session, err error) {
	s := &Session{program: program, options: o}
	if s.paths.Root, err = filepath.Abs(o.Root); err != nil {
		return nil, err
	}
	o.Root = s.paths.InRoot(ownDir)
	if s.Companion, err = engine.OpenCompanion(o); err != nil {
		return nil, err
	}
	s.exported, err = stampsOf(s.codeDir())
	return s, errors.Join(err, os.Mkdir(s.paths.InRoot(checkoutDir), 0o700))
}

func (s *Session) codeDir() string { return layout.CodeDir(s.paths.Root) }

// Code is the export as it is now.
func (s *Session) Code() fs.FS { return s.paths.Code() }

// Top is where the export lies while Terragrunt reads it. It has the repository's name, as a clone would.
func (s *Session) Top() string {
	return s.paths.InRoot(filepath.Join(checkoutDir, tgcode.FolderOf(s.options.Workspace.Repo)))
}

// Download fetches a remote source with the engine, so that no token comes near the unit's functions.
func (s *Session) Download(ctx context.Context, source tgcode.Source, download engine.Download) error {
	o, to := s.options, tgcode.DownloadDir(s.options.Workspace.Dir)
	o.Root = s.paths.InRoot(fetchDir)
	code, err := os.OpenRoot(s.codeDir())
	if err != nil {
		return err
	}
	defer code.Close()
	// A program may have left something there.
	if err := errors.Join(code.RemoveAll(path.Dir(to)), layout.CheckParents(code, path.Dir(to))); err != nil {
		return err
	}
	return engine.Fetch(ctx, o, source.Package, source.Version, download, filepath.Join(s.codeDir(), to))
}
