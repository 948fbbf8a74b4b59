package tgcode

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// CheckAgainst refuses a root that has what neither the commit nor a plan's text would show a reviewer: another
// module, another version of a committed file, or a provisioner that no file names. So a plan job that was taken over
// gains nothing by storing a root of its own. What is downloaded, or generated from unknown text, has only the digest.
func (r *Root) CheckAgainst(commit fs.FS, workspace *registry.Workspace) error {
	unit := Read(commit, workspace, TopOf(workspace.Repo))
	source, downloads := unit.Source(), DownloadDir(workspace.Dir)+"/"
	foreseen := lay(commit, unit, r.Dir)
	mayDownload := source.Package != "" || !source.Known
	if r.Dir != foreseen.Dir && (!mayDownload || !strings.HasPrefix(r.Dir, downloads)) {
		return diag.Errorf(foreseen.Source, "the unit's module is %s, and its files say %s", r.Dir, foreseen.Dir).WithFix("Write the source out.")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		if mayDownload && strings.HasPrefix(name, downloads) {
			continue
		}
		if reason := foreseen.objection(commit, name, r.Files[name], r.Top); reason != "" {
			return diag.Errorf(diag.Place{File: name}, "the unit %s, so the apply would not run what was reviewed", reason).
				WithFix("Commit the file as it should be, or write it out in a generate block.")
		}
	}
	return nil
}

// objection says what is wrong with one of a real root's files, where this root is what the commit foretells.
func (l laying) objection(commit fs.FS, name string, file File, top string) string {
	foreseen, err := tfcode.ReadFile(l.View(commit), name)
	if from := l.Files[name].From; from != "" {
		foreseen, err = fs.ReadFile(commit, from) // It may be past the parser's limit.
	}
	_, absent := fs.Lstat(l.View(commit), name)
	isCode, isOpen := tfcode.IsCode(name), l.open[name] || l.open[""] && path.Dir(name) == l.Dir
	switch generated := l.Origins[name].Generated; {
	case err == nil && file.Link == "" && bytes.Equal(bytes.ReplaceAll(foreseen, []byte(l.Top), []byte(top)), file.Content), isOpen:
		return ""
	case file.Link != "" && (isCode || absent == nil), absent == nil && (!generated || !isCode && !isVarFile(name)):
		return "changes this file"
	case isCode && runsProgram(name, file.Content) && !runsProgram(name, foreseen):
		return "makes code that runs a program"
	}
	return ""
}

func isVarFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
}

func runsProgram(name string, src []byte) bool {
	file, _ := tfcode.ParseFile(name, src)
	return len(src) > 0 && file == nil || file != nil && file.MayRunProgram(src)
}
