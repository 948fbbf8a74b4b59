package scaffold

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// GitHub reads the first of these, so a new one would hide the team's.
var codeOwnersPlaces = []string{codeOwners, "CODEOWNERS", "docs/CODEOWNERS"}

// unusedOwners warns of owners that were asked for and will not be in CODEOWNERS.
func (p *Plan) unusedOwners(owners []string) diag.List {
	if len(owners) == 0 || slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Path == codeOwners }) {
		return nil
	}
	for _, place := range codeOwnersPlaces {
		content, _ := p.read(place) // Planning has already reported a file that cannot be read.
		if content == nil {
			continue
		}
		named := strings.Fields(strings.ToLower(string(content)))
		missing := slices.DeleteFunc(slices.Clone(owners), func(owner string) bool { return slices.Contains(named, strings.ToLower(owner)) })
		if len(missing) == 0 {
			return nil
		}
		return diag.List{diag.Warningf(diag.Place{File: p.path(place)}, "--owners was not used: this file exists, and does not name %s", strings.Join(missing, ", ")).
			WithFix("Edit the file, or delete it and run init again.")}
	}
	return nil
}
