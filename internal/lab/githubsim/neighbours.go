package githubsim

import (
	"context"
	"net/http"
	"path"
	"strings"

	"github.com/rpp-project/rpp/internal/lab/traffic"
)

// NeighbourTag is the tag of a neighbour's one commit.
const NeighbourTag = "v1.0.0"

// Neighbour is another repository of the organisation, such as a module's. The App is installed on it.
type Neighbour struct {
	// Name has no owner, and is in lower case.
	Name   string
	Public bool
	Files  []File
}

// AddNeighbour makes the repository. Only Site serves it.
func (s *Server) AddNeighbour(ctx context.Context, n Neighbour) error {
	repo, err := initNamed(ctx, s.config.Dir, n.Name, s.config.Clock)
	if err != nil {
		return err
	}
	repo.public = n.Public
	refs := []string{"refs/heads/" + DefaultBranch, "refs/tags/" + NeighbourTag}
	if _, err := repo.commit(ctx, refs, "", Change{Message: "Start", Author: "acme-admin", Files: n.Files}); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.git.neighbours[n.Name] = repo
	return nil
}

// Site is the server with the neighbours too, for a proxy that stands for github.com. A job's own token reads none.
func (s *Server) Site(w http.ResponseWriter, r *http.Request) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(r.URL.Path), "/"+Owner+"/"), "/")
	s.mu.Lock()
	repo := s.git.neighbours[strings.TrimSuffix(name, ".git")]
	s.mu.Unlock()
	if repo == nil {
		s.serve(w, r)
		return
	}
	switch caller := s.authenticateApp(r, traffic.Git); {
	case repo.public, caller != nil && caller.token.reads(repo.name):
		r.URL.Path = path.Join("/", Owner, repo.name+".git", rest)
		repo.serve(w, r)
	case caller != nil:
		notFound().send(w)
	default:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		problem(http.StatusUnauthorized, "Bad credentials").send(w)
	}
}
