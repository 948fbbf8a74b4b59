package scaffold

import (
	"os"
	"path/filepath"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Unfilled gives an error if the pipeline section still has values of the starter, which are valid and lead nowhere.
func Unfilled(reg *registry.Registry) diag.List {
	if reg == nil || reg.Pipeline == nil {
		return nil
	}
	var p Plan
	p.noteUnfilled(reg.Pipeline, reg.Pipeline.Source)
	for i := range p.Unfinished {
		p.Unfinished[i].Severity = diag.Error
	}
	return p.Unfinished
}

// RegistryIn gives the registry's path, if dir is a central repository that init wrote.
func RegistryIn(dir string) (path string, ok bool) {
	if _, err := os.Stat(filepath.Join(dir, manifestFile)); err != nil {
		return "", false
	}
	for _, name := range registryNames {
		path = filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
	}
	return "", false
}
