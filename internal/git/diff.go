package git

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// diffTree is plumbing, which reads none of the settings that change how `git diff` looks.
var diffTree = []string{"diff-tree", "-r", "--no-renames", "--ignore-submodules=none"}

// Changed lists the files whose content or mode differs between two commits. A move counts as both of its paths.
func (r *Repo) Changed(ctx context.Context, from, to Hash) ([]string, error) {
	if err := checkHashes(from, to); err != nil {
		return nil, err
	}
	return withCommits(ctx, r, []Hash{from, to}, func() ([]string, error) {
		return r.list(ctx, slices.Concat(diffTree, []string{"-z", "--name-only", string(from), string(to), "--"})...)
	})
}

// Diff is the patch between two commits, for the given files and folders or else for all. Every file is shown as
// text, so that neither an attribute nor a NUL byte hides a change.
func (r *Repo) Diff(ctx context.Context, from, to Hash, paths ...string) (string, error) {
	return r.patch(ctx, from, to, "--unified=3", paths)
}

func (r *Repo) patch(ctx context.Context, from, to Hash, unified string, paths []string) (string, error) {
	if err := checkHashes(from, to); err != nil {
		return "", err
	}
	options := []string{"--patch", unified, "--text", "--no-ext-diff", "--no-textconv", string(from), string(to), "--"}
	return withCommits(ctx, r, []Hash{from, to}, func() (string, error) { return r.run(ctx, slices.Concat(diffTree, options, paths)...) })
}

// LineRange is a run of lines, counted from 1. Both ends belong to it.
type LineRange struct{ First, Last int }

var hunkHeader = regexp.MustCompile(`^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// AddedLines gives, for each file, the lines of to that are new or changed since from.
func (r *Repo) AddedLines(ctx context.Context, from, to Hash) (map[string][]LineRange, error) {
	patch, err := r.patch(ctx, from, to, "--unified=0", nil)
	if err != nil {
		return nil, err
	}
	added := map[string][]LineRange{}
	var file string
	inHeader := false // Past the header, a line that starts with "+++ " is content.
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			inHeader = true
		case inHeader && strings.HasPrefix(line, "+++ "):
			file, err = patchedFile(line)
		case strings.HasPrefix(line, "@@ "):
			inHeader = false
			var lines LineRange
			if lines, err = hunkLines(line); lines.Last >= lines.First {
				added[file] = append(added[file], lines)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("git diff-tree printed %q: %w", line, err)
		}
	}
	return added, nil
}

// patchedFile reads a "+++" line. Git quotes an odd name as C would, and puts a tab after one with a space.
func patchedFile(line string) (name string, err error) {
	name = strings.TrimRight(strings.TrimPrefix(line, "+++ "), "\t\n")
	if strings.HasPrefix(name, `"`) {
		name, err = strconv.Unquote(name)
	}
	return strings.TrimPrefix(name, "b/"), err
}

// hunkLines reads an "@@" line. The range is empty when the hunk only deletes.
func hunkLines(line string) (LineRange, error) {
	match := hunkHeader.FindStringSubmatch(line)
	if match == nil {
		return LineRange{}, strconv.ErrSyntax
	}
	first, err := strconv.Atoi(match[1])
	count := 1
	if err == nil && match[2] != "" {
		count, err = strconv.Atoi(match[2])
	}
	return LineRange{First: first, Last: first + count - 1}, err
}
