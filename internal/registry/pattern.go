package registry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rpp-project/rpp/internal/diag"
)

// IsPattern reports whether it stands for many workspaces. FolderMark is then in its name, its folder and its state's key.
func (w *Workspace) IsPattern() bool { return strings.Contains(string(w.Name), FolderMark) }

// InFolder gives the workspace that a pattern would make of a folder. It checks nothing.
func (w *Workspace) InFolder(folder string) *Workspace {
	made := *w
	made.Pattern, made.Name = w.Name, withFolder(w.Name, folder)
	made.Dir, made.State.Key = withFolder(w.Dir, folder), withFolder(w.State.Key, folder)
	made.VarFiles, made.Watch = eachWithFolder(w.VarFiles, folder), eachWithFolder(w.Watch, folder)
	made.DependsOn, made.PromoteFrom = eachWithFolder(w.DependsOn, folder), eachWithFolder(w.PromoteFrom, folder)
	made.Allow.ReadState = eachWithFolder(w.Allow.ReadState, folder)
	return &made
}

func withFolder[T ~string](text T, folder string) T {
	return T(strings.ReplaceAll(string(text), FolderMark, folder))
}

func eachWithFolder[T ~string](texts []T, folder string) (filled []T) {
	for _, text := range texts {
		filled = append(filled, withFolder(text, folder))
	}
	return filled
}

// folderIn gives the one name that makes a pattern's text into the given text.
func folderIn(pattern, text string) (folder string, matches bool) {
	marks := strings.Count(pattern, FolderMark)
	start, rest := strings.Index(pattern, FolderMark), len(text)-len(pattern)+marks*len(FolderMark)
	if marks == 0 || rest < marks || rest%marks != 0 {
		return "", false
	}
	folder = text[start : start+rest/marks]
	return folder, !strings.Contains(folder, "/") && withFolder(pattern, folder) == text
}

func (w *Workspace) folderNamed(typed string) (folder string, matches bool) {
	return folderIn(lowerASCII(string(w.Name)), lowerASCII(typed))
}

func isFolderLetter(r rune) bool {
	return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' || r == '_'
}

// folderProblem says why a pattern cannot take a folder's name.
func (w *Workspace) folderProblem(folder string) string {
	made := w.InFolder(folder)
	return cmp.Or(
		when(strings.ContainsFunc(folder, func(r rune) bool { return !isFolderLetter(r) }), "holds more than lower-case letters, digits, - and _"),
		leavesRepository(made.Dir),
		when(len(made.Name) > name.longest, fmt.Sprintf("makes a workspace's name of more than %d characters", name.longest)),
		when(len(made.State.LockKey()) > longestObjectKey, "makes a state's key that is too long for S3"),
	)
}

// PatternsIn lists one repository's patterns, by name.
func (r *Registry) PatternsIn(repo Repo) []*Workspace {
	return sorted(r.Patterns, func(w *Workspace) bool { return w.Repo == repo })
}

// Declared lists every workspace and pattern, by name: all that holds a role, a team or a setting.
func (r *Registry) Declared() []*Workspace {
	return slices.SortedFunc(slices.Values(append(r.All(), sorted(r.Patterns, everyWorkspace)...)), ByName)
}

// DeclaredIn is Declared for one repository.
func (r *Registry) DeclaredIn(repo Repo) []*Workspace {
	return append(r.In(repo), r.PatternsIn(repo)...)
}

// Ignores reports whether a root is one that rpp leaves alone.
func (r *Registry) Ignores(repo Repo, dir string) bool {
	return slices.ContainsFunc(r.Repos[repo].Ignore, func(pattern string) bool { return doublestar.MatchUnvalidated(path.Clean(pattern), dir) })
}

func (r *Registry) leavesToPatterns(repo Repo, dir string) bool {
	r.spelling.Do(func() {
		r.spelled = map[location]bool{}
		for _, w := range r.Workspaces {
			if w.Pattern == "" {
				r.spelled[location{w.Repo, w.Dir}] = true
			}
		}
	})
	return !r.spelled[location{repo, dir}] && !r.Ignores(repo, dir)
}

type location struct {
	repo Repo
	dir  string
}

// Matching gives the workspaces that patterns make of a root. With an error, it has none.
func (r *Registry) Matching(repo Repo, dir string) (made []*Workspace, err error) {
	for _, pattern := range r.PatternsIn(repo) {
		if folder, matches := folderIn(pattern.Dir, dir); matches && r.leavesToPatterns(repo, dir) {
			workspace, err := r.make(pattern, folder)
			if err != nil {
				return nil, err
			}
			made = append(made, workspace)
		}
	}
	slices.SortFunc(made, ByName)
	return made, nil
}

// make gives the same workspace each time, since callers compare them by address.
func (r *Registry) make(pattern *Workspace, folder string) (*Workspace, error) {
	made := pattern.InFolder(folder)
	if known, ok := r.made.Load(made.Name); ok && known.(*Workspace).Dir == made.Dir {
		return known.(*Workspace), nil
	}
	at := diag.Place{File: made.Dir}
	if problem := pattern.folderProblem(folder); problem != "" {
		return nil, diag.Errorf(at, "the folder's name %s, so the registry's %s cannot make a workspace of it", problem, pattern.Entry()).
			WithFix("Rename the folder, with lower-case letters, digits, - and _. To keep the name, spell the folder out in an entry of its own.")
	}
	if listed := r.listed(string(made.Name)); listed != nil && listed.Pattern != pattern.Name {
		return nil, diag.Errorf(at, "its workspace would be named %s, and that is the name of %s in %s", made.Name, listed.Dir, listed.Repo).
			WithFix("Rename the folder, or spell it out in an entry with another name.")
	} else if listed != nil {
		made = listed
	} else if err := r.checkSiblings(pattern, folder); err != nil {
		return nil, err
	}
	kept, _ := r.made.LoadOrStore(made.Name, made)
	return kept.(*Workspace), nil
}

// checkSiblings refuses a folder for which a name of the entry's own would mean another workspace, or none.
func (r *Registry) checkSiblings(pattern *Workspace, folder string) error {
	relied := []*Workspace{pattern}
	for i := 0; i < len(relied); i++ {
		for _, name := range slices.Concat(relied[i].DependsOn, relied[i].PromoteFrom, convertNames(relied[i].Allow.ReadState)) {
			other := r.Patterns[name]
			if other == nil || slices.Contains(relied, other) {
				continue
			}
			relied = append(relied, other)
			sibling := other.InFolder(folder)
			if listed := r.listed(string(sibling.Name)); listed != nil && listed.Pattern != name || !r.leavesToPatterns(sibling.Repo, sibling.Dir) || other.folderProblem(folder) != "" {
				return diag.Errorf(diag.Place{File: withFolder(pattern.Dir, folder)}, "%s would rely on %s, which the registry's %s cannot make", withFolder(pattern.Name, folder), sibling.Name, pattern.Entry()).
					WithFix("Another entry has that name or the folder %s, or the folder is ignored. Spell out all of this folder's environments.", sibling.Dir)
			}
		}
	}
	return nil
}

func convertNames(texts []string) (names []WorkspaceName) {
	for _, text := range texts {
		names = append(names, WorkspaceName(text))
	}
	return names
}

// Entry gives the name under which the registry has a pattern.
func (w *Workspace) Entry() string {
	entry, _, _ := strings.Cut(string(w.Name), "-"+FolderMark)
	return entry
}

// fromPattern gives the workspace that a pattern makes of the folder which is found in one of its texts.
func (r *Registry) fromPattern(folderOf func(pattern *Workspace) (string, bool)) *Workspace {
	for _, pattern := range r.Patterns {
		if folder, matches := folderOf(pattern); matches && r.leavesToPatterns(pattern.Repo, withFolder(pattern.Dir, folder)) {
			if made, err := r.make(pattern, folder); err == nil {
				return made
			}
		}
	}
	return nil
}

// ListsVarFile reports whether a file is under the var_files of a workspace that a pattern makes.
func (r *Registry) ListsVarFile(repo Repo, file string) bool {
	return r.fromPattern(func(pattern *Workspace) (string, bool) {
		for _, listed := range pattern.VarFiles {
			if folder, matches := folderIn(path.Join(pattern.Dir, listed), file); matches && pattern.Repo == repo {
				return folder, true
			}
		}
		return "", false
	}) != nil
}

// InTree lists, by name, a repository's workspaces with those that its patterns make of a tree's roots. refused says
// why some roots have none.
func (r *Registry) InTree(repo Repo, tree fs.FS, isRoot func(dir string) (bool, error)) (workspaces []*Workspace, refused diag.List, err error) {
	dirs, err := r.patternDirs(repo, tree)
	if err != nil {
		return nil, nil, err
	}
	for _, dir := range dirs {
		if root, err := isRoot(dir); err != nil {
			return nil, nil, err
		} else if !root {
			continue
		}
		made, err := r.Matching(repo, dir)
		if workspaces = append(workspaces, made...); err != nil {
			refused = append(refused, diag.From(err))
		}
	}
	return Union(r.In(repo), workspaces), refused, nil
}

// patternDirs lists the folders that may match a pattern. It follows no link, since the engine runs behind none.
func (r *Registry) patternDirs(repo Repo, tree fs.FS) (dirs []string, err error) {
	for _, pattern := range r.PatternsIn(repo) {
		parts := strings.Split(pattern.Dir, "/")
		parent := path.Join(append([]string{"."}, parts[:slices.IndexFunc(parts, func(part string) bool { return strings.Contains(part, FolderMark) })]...)...)
		if info, err := fs.Lstat(tree, parent); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
			continue
		}
		entries, err := fs.ReadDir(tree, parent)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if folder, matches := folderIn(parts[strings.Count(path.Join(parent, "x"), "/")], entry.Name()); matches && entry.IsDir() {
				dirs = append(dirs, withFolder(pattern.Dir, folder))
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), nil
}
