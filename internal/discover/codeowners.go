package discover

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rpp-project/rpp/internal/registry"
)

// Team is a draft of a team. With neither members nor GitHub teams, its members are a gap.
type Team struct {
	Name    registry.TeamName `json:"name"`
	Members []string          `json:"members,omitempty"`
	GitHub  []string          `json:"github,omitempty"`
	Emails  []string          `json:"emails,omitempty"`
}

// ownerRule is one line of CODEOWNERS. A line with no owner leaves its files unowned.
type ownerRule struct {
	glob   string
	owners []string
}

var (
	ownerField = regexp.MustCompile(`(\\.|\S)+`)
	// GitHub takes brackets and braces as they stand.
	literalMarks = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
)

// readCodeOwners reads the one file that GitHub would.
func readCodeOwners(fsys fs.FS) ([]ownerRule, error) {
	for _, name := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} {
		src, err := readFile(fsys, name)
		if err == nil {
			return parseCodeOwners(string(src)), nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		}
	}
	return nil, nil
}

func parseCodeOwners(text string) (rules []ownerRule) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		fields := ownerField.FindAllString(line, -1)
		if comment := slices.IndexFunc(fields, func(field string) bool { return field[0] == '#' }); comment >= 0 {
			fields = fields[:comment]
		}
		// GitHub skips a line that has a mistake.
		if len(fields) == 0 || slices.ContainsFunc(fields[1:], func(owner string) bool { return !strings.Contains(owner, "@") }) {
			continue
		}
		glob := literalMarks.Replace(fields[0])
		if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
			glob = "**/" + glob
		}
		switch glob = strings.TrimPrefix(glob, "/"); {
		case strings.HasSuffix(glob, "/"):
			glob += "**/*"
		case !strings.HasSuffix(glob, "/*"):
			glob += "/**"
		}
		rules = append(rules, ownerRule{glob, fields[1:]})
	}
	return rules
}

// ownersOf gives the owners on the last line that matches one of the files.
func ownersOf(rules []ownerRule, files []string) []string {
	for _, rule := range slices.Backward(rules) {
		if slices.ContainsFunc(files, func(file string) bool { return doublestar.MatchUnvalidated(rule.glob, file) }) {
			return rule.owners
		}
	}
	return nil
}

// assignTeams makes one team for each set of owners.
func assignTeams(repo registry.Repo, rules []ownerRule, workspaces []*Workspace) []*Team {
	teams, byOwners, taken := []*Team{}, map[string]*Team{}, names{}
	for _, w := range workspaces {
		team := teamOf(ownersOf(rules, w.files))
		identity := fmt.Sprint(team.Members, team.GitHub, team.Emails)
		if byOwners[identity] == nil {
			var parts []string
			for _, owner := range slices.Concat(team.GitHub, team.Members, team.Emails) {
				name, _, _ := strings.Cut(path.Base(owner), "@")
				parts = append(parts, name)
			}
			if parts = parts[:min(len(parts), max(len(team.GitHub), 1))]; len(parts) == 0 {
				parts = []string{repo.Name(), "owners"}
			}
			team.Name = registry.TeamName(taken.unique(slug(parts...)))
			teams, byOwners[identity] = append(teams, team), team
		}
		w.Team = byOwners[identity].Name
	}
	return teams
}

func teamOf(owners []string) *Team {
	team := &Team{}
	for _, owner := range owners {
		handle, isHandle := strings.CutPrefix(strings.ToLower(owner), "@")
		list, field := &team.Emails, "email"
		if isHandle && strings.Contains(handle, "/") {
			list, field = &team.GitHub, "github"
		} else if isHandle {
			list, field = &team.Members, "members"
		}
		if registry.ValueProblem("teams.*."+field, handle) == "" && !slices.Contains(*list, handle) {
			*list = append(*list, handle)
			slices.Sort(*list)
		}
	}
	return team
}
