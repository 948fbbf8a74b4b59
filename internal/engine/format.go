package engine

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Unformatted lists the files of the workspace's own folder that `fmt` would change, by their names in the repository.
// Line ends and a byte-order mark are the editor's choice, and do not count.
func (s *Session) Unformatted(ctx context.Context) ([]string, error) {
	var suspects []string
	err := s.run(ctx, "fmt", func(tf *tfexec.Terraform) (err error) {
		_, suspects, err = tf.FormatCheck(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, name := range suspects {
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
	var formatted string
	err = s.run(ctx, "fmt", func(tf *tfexec.Terraform) (err error) {
		formatted, err = tf.FormatString(ctx, plain)
		return err
	})
	return formatted == plain, err
}
