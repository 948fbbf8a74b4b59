package affected

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// reasons gives a sentence for each hit that names a file which no earlier hit has explained.
func reasons(ws *registry.Workspace, hits []hit) []string {
	var worded []string
	explained := map[string]bool{}
	for _, hit := range hits {
		var fresh []string
		for _, file := range hit.files {
			if !explained[file] {
				explained[file] = true
				fresh = append(fresh, file)
			}
		}
		if len(fresh) > 0 {
			worded = append(worded, someFiles(fresh)+" changed"+chain(ws, hit))
		}
	}
	return worded
}

func someFiles(files []string) string {
	switch len(files) {
	case 1:
		return files[0]
	case 2:
		return files[0] + " and " + files[1]
	default:
		return fmt.Sprintf("%s and %d other files", files[0], len(files)-1)
	}
}

func chain(ws *registry.Workspace, hit hit) string {
	parts := []string{hit.dependency.how}
	for at := hit.at; at != nil; at = at.from {
		parts = append(parts, at.how)
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	if len(parts) == 0 {
		return " in the workspace's folder"
	}
	slices.Reverse(parts)
	return fmt.Sprintf(": %s %s", ws.Name, strings.Join(parts, ", which "))
}
