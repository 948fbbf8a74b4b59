package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
)

const registryFile = "registry.yaml"

// generated writes a repository and its registry, or finds those that an earlier run wrote.
func (b *bench) generated(ctx context.Context, name string, history func() *bytes.Buffer, registry string) (top string, _ error) {
	top = filepath.Join(b.cache, name)
	// The registry is written last, so it marks a repository that is whole.
	if _, err := os.Stat(filepath.Join(top, registryFile)); err == nil {
		return top, nil
	}
	fmt.Printf("Writing %s\n", top)
	if err := os.MkdirAll(top, 0o755); err != nil {
		return top, err
	}
	for _, args := range [][]string{{"init", "--quiet"}, {"fast-import", "--quiet", "--force"}, {"repack", "-adfq"}} {
		cmd := command(ctx, top, "git", args...)
		if args[0] == "fast-import" {
			cmd.Stdin = history()
		}
		if _, err := measure(cmd); err != nil {
			return top, err
		}
	}
	return top, os.WriteFile(filepath.Join(top, registryFile), []byte(registry), 0o644)
}

// script is the input of git fast-import.
type script struct {
	bytes.Buffer
	commits int
}

// commit starts a commit on a branch. Its parents, if not the branch's tip, are lines such as "from REF" and "merge REF".
func (s *script) commit(branch string, parents ...string) {
	s.commits++
	fmt.Fprintf(s, "commit refs/heads/%s\ncommitter bench <bench@example.com> %d +0000\ndata 0\n", branch, s.commits)
	for _, parent := range parents {
		fmt.Fprintln(s, parent)
	}
}

func (s *script) file(name, text string) {
	fmt.Fprintf(s, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
}
