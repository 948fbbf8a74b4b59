package registry

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// checkPatterns makes sure that no folder's name gives a workspace another's name, state or grants.
func (l *loader) checkPatterns(drafts []draft) {
	var patterns []draft
	for _, d := range drafts {
		if !d.IsPattern() {
			continue
		}
		l.checkOwnNames(d, drafts)
		for _, other := range patterns {
			if overlap(lowerASCII(string(d.Name)), lowerASCII(string(other.Name)), asFolder) {
				l.addFor(d.Name, "same name", diag.Errorf(d.at, "%s and %s at %s could make workspaces of the same name", d.Name, other.Name, other.at).
					WithFix("Rename an entry or an environment, so that neither name starts or ends with the other and a hyphen."))
			}
		}
		patterns = append(patterns, d)
		if key := d.fields.get("state").get("key"); d.State.Key != "" && !strings.Contains(d.State.Key, FolderMark) {
			l.addFor(d.Name, "key of a pattern", diag.Errorf(key.at, "%s: state.key %s is the same for every folder of %s", d.Entry(), quote(d.State.Key), asGlob(d.Dir)).
				WithFix("Put {folder}, {entry}, {name} or {dir} in the key."))
		} else if d.hasState() {
			l.checkReach(d, drafts)
		}
	}
}

// checkOwnNames lets the folder choose among this entry's own workspaces alone.
func (l *loader) checkOwnNames(d draft, drafts []draft) {
	for _, item := range d.namesOthers() {
		_, known := l.workspaces.find(item.text)
		if strings.Contains(item.text, FolderMark) && (known && drafts[l.indexOf(WorkspaceName(item.text))].entry != d.entry || strings.HasPrefix(item.text, s3Scheme)) {
			l.addFor(d.Name, "another's name", diag.Errorf(item.at, "%s: %s depends on the folder, and is no workspace of this entry", d.Name, quote(item.text)).
				WithFix(`Any pull request may choose a folder's name. Name this entry's own workspaces, such as "{entry}-dev", or one that is the same for all folders.`))
		}
	}
}

// checkReach reads the pattern's key as IAM will, where * takes any text and slashes too.
func (l *loader) checkReach(d draft, drafts []draft) {
	for _, other := range drafts {
		if other.Workspace == d.Workspace || !other.hasState() || other.State.Bucket != d.State.Bucket || d.gives(other.Workspace) ||
			other.IsPattern() && l.indexOf(other.Name) > l.indexOf(d.Name) {
			continue
		}
		mine, theirs := d.State, other.State
		if overlap(mine.ObjectKey(), theirs.ObjectKey(), asIAM) || overlap(mine.LockKey(), theirs.ObjectKey(), asIAM) || overlap(mine.ObjectKey(), theirs.LockKey(), asIAM) {
			l.addFor(d.Name, "reach", diag.Errorf(d.fields.get("state").get("key").at, "the key of %s, %s, also matches the state of %s at %s: s3://%s/%s",
				d.Name, quote(asGlob(mine.ObjectKey())), other.Name, other.Source, theirs.Bucket, asGlob(theirs.ObjectKey())).
				WithFix(`IAM's * takes any text, slashes too. Give the pattern's states a start of their own, such as "%s/{folder}.tfstate".`, d.Entry()))
			return
		}
	}
}

// gives reports whether another workspace has a folder of this pattern, and the state that the pattern gives that folder.
func (w *Workspace) gives(other *Workspace) bool {
	folder, matches := folderIn(w.Dir, other.Dir)
	return matches && !other.IsPattern() && other.Repo == w.Repo && withFolder(w.State.ObjectKey(), folder) == other.State.ObjectKey()
}

func asGlob(text string) string { return withFolder(text, "*") }

// wildcard says what may stand in place of FolderMark.
type wildcard struct {
	takes func(rune) bool
	// marks are what FolderMark is replaced by: ? is one character, and * is any number.
	marks string
}

var (
	asIAM    = wildcard{func(rune) bool { return true }, "*"}
	asFolder = wildcard{isFolderLetter, "?*"}
)

// overlap reports whether some text matches both. Neither holds a ? or a * of its own.
func overlap(one, other string, as wildcard) bool {
	oneStart, _, _ := strings.Cut(one, "{")
	otherStart, _, _ := strings.Cut(other, "{")
	oneEnd, otherEnd := one[strings.LastIndexByte(one, '}')+1:], other[strings.LastIndexByte(other, '}')+1:]
	if !strings.HasPrefix(oneStart, otherStart) && !strings.HasPrefix(otherStart, oneStart) || !strings.HasSuffix(oneEnd, otherEnd) && !strings.HasSuffix(otherEnd, oneEnd) {
		return false
	}
	a, b := []rune(withFolder(one, as.marks)), []rune(withFolder(other, as.marks))
	isWild := func(r rune) bool { return r == '*' || r == '?' }
	past := func(text []rune, i int) int {
		if text[i] == '*' {
			return i
		}
		return i + 1
	}
	// Each pair says how far one text has got in both.
	seen, open := map[[2]int]bool{}, [][2]int{{0, 0}}
	for len(open) > 0 {
		at := open[len(open)-1]
		if open = slices.Delete(open, len(open)-1, len(open)); seen[at] {
			continue
		}
		seen[at] = true
		i, j := at[0], at[1]
		if i < len(a) && a[i] == '*' {
			open = append(open, [2]int{i + 1, j})
		}
		if j < len(b) && b[j] == '*' {
			open = append(open, [2]int{i, j + 1})
		}
		if i < len(a) && j < len(b) && (a[i] == b[j] || isWild(a[i]) && (isWild(b[j]) || as.takes(b[j])) || isWild(b[j]) && as.takes(a[i])) {
			open = append(open, [2]int{past(a, i), past(b, j)})
		}
	}
	return seen[[2]int{len(a), len(b)}]
}
