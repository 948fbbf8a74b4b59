package engine

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Unformatted lists the files of the workspace's own folder that `fmt` would change, by their names in the repository.
// Line ends and a byte-order mark are the editor's choice, and do not count.
func (s *Session) Unformatted(ctx context.Context) ([]string, error) { return s.unformatted(ctx) }

// UnformattedAmong is Unformatted for some files of the repository. It passes over those that are gone, and those that
// `fmt` does not read.
func (s *Session) UnformattedAmong(ctx context.Context, files []string) ([]string, error) {
	var targets []string
	for _, name := range files {
		if !s.fmtReads(name) {
			continue
		}
		target, err := filepath.Rel(s.workspace.Dir, name)
		if err != nil {
			return nil, err
		}
		// A name that starts with a dash must not pass for an option.
		targets = append(targets, "./"+target)
	}
	if len(targets) == 0 {
		return nil, nil
	}
	return s.unformatted(ctx, targets...)
}

func (s *Session) fmtReads(name string) bool {
	ends := []string{".tf", ".tfvars"}
	if s.binary.AtLeast("1.7.0") {
		ends = append(ends, ".tftest.hcl")
	}
	if s.binary.Engine == registry.OpenTofu && s.binary.AtLeast("1.8.0") {
		ends = append(ends, ".tofu", ".tofutest.hcl")
	}
	if strings.HasPrefix(path.Base(name), ".") || !slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(name, end) }) {
		return false
	}
	source, err := fs.ReadFile(s.Code(), name)
	if err != nil || path.Dir(name) == s.workspace.Dir {
		return err == nil
	}
	// Elsewhere, what does not parse may be a template. If it is a module's code, init says so.
	_, problems := tfcode.ParseFile(name, source)
	return !problems.HasErrors()
}

func (s *Session) unformatted(ctx context.Context, targets ...string) ([]string, error) {
	// Without -check, the exit status tells only of errors.
	var suspects strings.Builder
	if err := s.runArgs(ctx, nil, &suspects, append([]string{"fmt", "-no-color", "-write=false", "-list=true"}, targets...)...); err != nil {
		return nil, err
	}
	var names []string
	for line := range strings.Lines(suspects.String()) {
		name := strings.TrimSuffix(line, "\n")
		formatted, err := s.formattedAsPlainText(ctx, name)
		if err != nil {
			return nil, err
		}
		if !formatted {
			names = append(names, s.paths.InRepo(name))
		}
	}
	slices.Sort(names)
	return names, nil
}

// formattedAsPlainText checks again a file that fmt named, if it has CRLF line ends or a byte-order mark.
func (s *Session) formattedAsPlainText(ctx context.Context, name string) (bool, error) {
	source, err := fs.ReadFile(s.Code(), s.paths.InRepo(name))
	if err != nil {
		return false, err
	}
	plain := strings.ReplaceAll(strings.TrimPrefix(string(source), "\ufeff"), "\r\n", "\n")
	if plain == string(source) {
		return false, nil
	}
	var formatted strings.Builder
	err = s.runArgs(ctx, strings.NewReader(plain), &formatted, "fmt", "-no-color", "-")
	return formatted.String() == plain, err
}
