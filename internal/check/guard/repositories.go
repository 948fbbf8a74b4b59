package guard

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// Repositories are some of one organisation's, or all of them.
type Repositories struct {
	All bool
	// Names have no owner.
	Names []string
}

// Empty reports whether there is none.
func (r Repositories) Empty() bool { return !r.All && len(r.Names) == 0 }

// AllowedRepositories gives the repositories of one organisation on a GitHub server that allow.modules names.
func AllowedRepositories(workspace *registry.Workspace, server *url.URL, org string) Repositories {
	var names []string
	for _, listed := range workspace.Allow.Modules {
		prefix, ok := parseRemote(listed)
		parts := strings.Split(strings.ToLower(prefix.pkg), "/")
		switch {
		// An address for SSH does not have the web server's port.
		case !ok, !strings.EqualFold(parts[0], server.Host) && !strings.EqualFold(parts[0], server.Hostname()):
		case len(parts) > 1 && !strings.EqualFold(parts[1], org):
		case len(parts) < 3:
			return Repositories{All: true}
		default:
			names = append(names, strings.TrimSuffix(parts[2], ".git"))
		}
	}
	slices.Sort(names)
	return Repositories{Names: slices.Compact(names)}
}
