package tgcode

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// Origin is where a file in a root comes from.
type Origin struct {
	// Place is the unit's own file, or the block that generates it.
	Place     diag.Place `json:"place"`
	Generated bool       `json:"generated,omitempty"`
	// Lines is set for a file that only restates settings, and has the place of each.
	Lines map[int]diag.Place `json:"lines,omitempty"`
}

// IsDownloaded reports whether a file came with a remote source.
func (r *Root) IsDownloaded(name string) bool {
	_, laid := r.Origins[name]
	return !laid && strings.Contains("/"+name+"/", "/"+DownloadDir(".")+"/")
}

// IsWritten reports whether a file is one that a person wrote in this repository.
func (r *Root) IsWritten(name string) bool {
	return !r.Origins[name].Generated && !r.IsDownloaded(name)
}

// Locate moves each finding to a file that people can edit.
func (r *Root) Locate(found diag.List, unit string) {
	downloads := DownloadDir(unit)
	for i, d := range found {
		within := diag.Place{File: r.relative(d.File), Line: d.Line}
		switch origin, laid := r.Origins[d.File]; {
		case laid && !origin.Generated:
			d.File = origin.Place.File
		case laid && (origin.Lines != nil || d.Line == 0):
			d.Place, d.EndLine = cmp.Or(origin.Lines[d.Line], origin.Place), 0
		case laid:
			d.Place, d.EndLine, d.Message = origin.Place, 0, fmt.Sprintf("in the generated %s: %s", within, d.Message)
		case r.IsDownloaded(d.File):
			if d.Place, d.EndLine = r.Source, 0; within.File != "." {
				d.Message = fmt.Sprintf("in the downloaded module, at %s: %s", within, d.Message)
			}
		}
		d.Message = strings.NewReplacer(downloads+"/", "", downloads, "the downloaded module").Replace(d.Message)
		found[i] = d
	}
}
