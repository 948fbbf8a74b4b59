package discover

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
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
	// start is the text before the glob's first wildcard, which rules most files out at once.
	glob, start string
	owners      []string
}

var (
	ownerField = regexp.MustCompile(`(\\.|\S)+`)
	// GitHub takes brackets and braces as they stand.
	literalMarks = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
)

// readCodeOwners reads the one file that GitHub would.
func readCodeOwners(fsys fs.FS) ([]ownerRule, error) {
	for _, name := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} {
		src, err := tfcode.ReadFile(fsys, name)
		switch at := (diag.Place{File: name}); {
		case err != nil:
		case bytes.ContainsRune(src, 0):
			return nil, diag.Errorf(at, "this file is saved as UTF-16, so its owners cannot be read").WithFix("Save it as UTF-8.")
		case bytes.ContainsRune(bytes.TrimRight(bytes.ReplaceAll(src, []byte("\r\n"), nil), "\r"), '\r'):
			return nil, diag.Errorf(at, "a line of this file ends in a bare carriage return, so its rules would run into one").WithFix("Save it with LF or CRLF line endings.")
		default:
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
		rules = append(rules, ownerRule{glob, strings.TrimSuffix(glob[:strings.IndexAny(glob+"*", `*?\`)], "/"), fields[1:]})
	}
	return rules
}

// ownersOf gives the owners of most of the files. Of two with as many, the later line wins.
func ownersOf(rules []ownerRule, files []string) []string {
	votes, last := map[string]int{}, map[string]int{}
	for _, file := range files {
		at := len(rules) - 1
		for at >= 0 && (!strings.HasPrefix(file, rules[at].start) || !doublestar.MatchUnvalidated(rules[at].glob, file)) {
			at--
		}
		var owners []string
		if at >= 0 {
			owners = rules[at].owners
		}
		set := strings.ToLower(strings.Join(slices.Sorted(slices.Values(owners)), " "))
		votes[set], last[set] = votes[set]+1, max(last[set], at+1)
	}
	if len(votes) == 0 {
		return nil
	}
	most := slices.MaxFunc(slices.Collect(maps.Keys(votes)), func(a, b string) int { return cmp.Or(votes[a]-votes[b], last[a]-last[b]) })
	if most == "" {
		return nil
	}
	return strings.Fields(most)
}

// assignTeams makes one team for each set of owners that the registry lacks.
func assignTeams(known existing, rules []ownerRule, workspaces []*Workspace) []*Team {
	teams, byOwners, uses := []*Team{}, map[string]*Team{}, map[string]int{}
	teamOfEach, ofFolder := make([]*Team, len(workspaces)), map[string][]string{}
	for i, w := range workspaces {
		if _, read := ofFolder[w.Dir]; !read {
			ofFolder[w.Dir] = ownersOf(rules, w.files)
		}
		team := teamOf(ofFolder[w.Dir])
		identity := fmt.Sprint(team.owners())
		if byOwners[identity] == nil {
			if byOwners[identity], team.Name = team, known.teamLike(team); team.Name == "" {
				teams = append(teams, team)
			}
			for _, owner := range team.owners() {
				uses[owner]++
			}
		}
		teamOfEach[i] = byOwners[identity]
		// Such a line may be what keeps production for fewer people.
		for _, file := range w.settingsFiles() {
			if own := teamOf(ownersOf(rules, []string{file})).owners(); len(own) > 0 && fmt.Sprint(own) != identity {
				w.Notes = append(w.Notes, fmt.Sprintf("CODEOWNERS gives %s to %s. If they own the workspace, change its team.", file, strings.Join(own, ", ")))
			}
		}
	}
	taken := names{}
	// The smallest sets choose first, so that an owner who stands alone gives a team its name.
	for _, team := range slices.SortedStableFunc(slices.Values(teams), func(a, b *Team) int { return len(a.owners()) - len(b.owners()) }) {
		team.Name = registry.TeamName(taken.unique(team.nameAmong(uses, taken, known.repo), known.hasTeam, ""))
	}
	for i, w := range workspaces {
		w.Team = teamOfEach[i].Name
	}
	return teams
}

func (t *Team) owners() []string { return slices.Concat(t.GitHub, t.Members, t.Emails) }

// longestTeamName leaves room in a role's name, which has 64 characters.
const longestTeamName = 45

// nameAmong takes the owner that the fewest other teams have.
func (t *Team) nameAmong(uses map[string]int, taken names, repo registry.Repo) string {
	owners := t.owners()
	if len(t.GitHub) > 0 {
		owners = owners[:len(t.GitHub)]
	}
	slices.SortStableFunc(owners, func(a, b string) int { return uses[a] - uses[b] })
	for i, owner := range owners {
		name, _, _ := strings.Cut(path.Base(owner), "@")
		if owners[i] = slug(longestTeamName, name); !taken[owners[i]] {
			return owners[i]
		}
	}
	return append(owners, slug(longestTeamName, repo.Name(), "owners"))[0]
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
