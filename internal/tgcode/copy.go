package tgcode

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// maxCopied bounds the files of one unit's folder, which links can multiply.
const maxCopied = 10_000

// keptHidden are the hidden files that a run reads: Terragrunt copies the first two, and rpp needs the others.
var keptHidden = []string{".terraform.lock.hcl", ".tflint.hcl", ".terraform-version", ".opentofu-version"}

// filter tells which files Terragrunt copies, by their paths from the folder that it copies.
type filter struct{ include, exclude []string }

func (u *Unit) filter() (f filter) {
	f.include, _ = texts(get(u.config, "terraform", "include_in_copy"))
	f.exclude, _ = texts(get(u.config, "terraform", "exclude_from_copy"))
	return f
}

func (f filter) copies(name string) bool {
	matches := func(pattern string) bool {
		return doublestar.MatchUnvalidated(path.Clean(pattern), name) || doublestar.MatchUnvalidated(path.Clean(pattern)+"/**", name)
	}
	hidden := strings.HasPrefix(name, ".") || strings.Contains(name, "/.")
	return !slices.ContainsFunc(f.exclude, matches) && (!hidden || slices.Contains(keptHidden, path.Base(name)) || slices.ContainsFunc(f.include, matches))
}

// leaveOut removes from the module what Terragrunt would not have copied. A remote source is downloaded whole.
func (l laying) leaveOut(copied string) {
	unit, keep := l.unit.Workspace.Dir, l.unit.filter()
	if strings.HasPrefix(l.Dir, DownloadDir(unit)) {
		return
	}
	_ = fs.WalkDir(l.fsys, l.Dir, func(name string, entry fs.DirEntry, err error) error { // The checks report what cannot be listed.
		relative, _ := filepath.Rel(copied, name)
		// A committed .terraform stays, to be refused.
		if err == nil && entry.IsDir() && (entry.Name() == ".terraform" || entry.Name() == ".git") {
			return fs.SkipDir
		} else if err == nil && !entry.IsDir() && filepath.IsLocal(relative) && !keep.copies(relative) {
			l.Removed = append(l.Removed, name)
		}
		return nil
	})
}

// copyUnit lays one folder of the unit over the module. It passes over the module itself, and over other units.
func (l laying) copyUnit(dir, under string) {
	entries, _ := fs.ReadDir(l.fsys, dir) // Reading the unit has reported a folder that is not there.
	keep := l.unit.filter()
	for _, entry := range entries {
		own, name := path.Join(dir, entry.Name()), path.Join(under, entry.Name())
		resolved, _, err := tfcode.Resolve(l.fsys, own)
		info, _ := fs.Lstat(l.fsys, resolved)
		switch {
		case entry.Name() == CacheDir, resolved == l.Dir, !keep.copies(name) && (err != nil || !info.IsDir() || len(keep.include) == 0):
		case err != nil:
			l.refuse(diag.Place{File: own}, "Make it a relative link, to something inside the repository.", "the link cannot be followed: %v", err)
		case len(l.Files) > maxCopied || strings.Count(name, "/") > maxDepth/4:
			l.refuse(diag.Place{File: l.unit.Workspace.Dir}, "Move files out of it, or remove a link that leads back into it.", "the unit's folder holds more than %d files, or is too deep", maxCopied)
			return
		case !info.IsDir():
			l.put(name, File{From: resolved}, Origin{Place: diag.Place{File: own}})
		default:
			if _, err := fs.Lstat(l.fsys, path.Join(resolved, tfcode.UnitFile)); err != nil {
				l.copyUnit(resolved, name)
			}
		}
	}
}

// put adds a file to the module.
func (l laying) put(name string, file File, origin Origin) {
	name = path.Join(l.Dir, name)
	l.Files[name], l.Origins[name] = file, origin
	l.Removed = slices.DeleteFunc(l.Removed, func(removed string) bool { return removed == name })
}
