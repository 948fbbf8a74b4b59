package registry

import "github.com/rpp-project/rpp/internal/diag"

// Files names the files that Load reads for the registry at path.
func Files(path string) ([]string, diag.List) {
	var files reader
	names := files.registryFiles(path)
	return names, files.found
}
