package engine

import (
	"context"
	"io/fs"
	"slices"
	"strings"
)

// Unformatted lists the files of the workspace's own folder that `fmt` would change, by their names in the repository.
// Line ends and a byte-order mark are the editor's choice, and do not count.
func (s *Session) Unformatted(ctx context.Context) ([]string, error) {
	// Without -check, the exit status tells only of errors.
	var suspects strings.Builder
	if err := s.runDirect(ctx, nil, &suspects, "fmt", "-no-color", "-write=false", "-list=true"); err != nil {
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
			names = append(names, s.inRepo(name))
		}
	}
	slices.Sort(names)
	return names, nil
}

// formattedAsPlainText judges a file that fmt named again, if it has CRLF line ends or a byte-order mark.
func (s *Session) formattedAsPlainText(ctx context.Context, name string) (bool, error) {
	source, err := fs.ReadFile(s.Code(), s.inRepo(name))
	if err != nil {
		return false, err
	}
	plain := strings.ReplaceAll(strings.TrimPrefix(string(source), "\ufeff"), "\r\n", "\n")
	if plain == string(source) {
		return false, nil
	}
	var formatted strings.Builder
	err = s.runDirect(ctx, strings.NewReader(plain), &formatted, "fmt", "-no-color", "-")
	return formatted.String() == plain, err
}
