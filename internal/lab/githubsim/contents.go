package githubsim

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"os/exec"
	"path"
	"strings"
)

// file reads a file of the branch that the request's ref names.
func (s *Server) file(r *http.Request, name string) (hash string, data []byte, found bool) {
	commit := s.branches[strings.TrimPrefix(cmp.Or(r.URL.Query().Get("ref"), DefaultBranch), heads)]
	if commit == "" {
		return "", nil, false
	}
	hash, err := s.git.run(r.Context(), nil, "rev-parse", "--verify", commit+":"+name)
	if err != nil {
		return "", nil, false
	}
	data, err = s.git.blob(r.Context(), hash)
	return hash, data, err == nil
}

// File gives a file of the default branch, or nothing.
func (s *Server) File(ctx context.Context, name string) []byte {
	data, _ := s.git.blob(ctx, heads+DefaultBranch+":"+name)
	return data
}

// blob keeps the white space that run would trim.
func (g *repository) blob(ctx context.Context, name string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, g.program, "cat-file", "blob", name)
	cmd.Dir, cmd.Env = g.dir(), g.environment()
	return cmd.Output()
}

// getContents serves files, and no folders.
func (s *Server) getContents(r *http.Request) reply {
	name := r.PathValue("path")
	hash, data, found := s.file(r, name)
	if !found {
		return notFound()
	}
	self := s.APIURL() + strings.TrimPrefix(r.URL.EscapedPath(), apiPath)
	return ok(object{
		"type": "file", "name": path.Base(name), "path": name, "sha": hash, "size": len(data),
		"encoding": "base64", "content": base64.StdEncoding.EncodeToString(data),
		"url": self, "git_url": nil, "html_url": nil, "download_url": nil,
		"_links": object{"self": self, "git": nil, "html": nil},
	})
}

// getOwnersErrors finds one of GitHub's kinds of error: an owner that is no login, team or address.
func (s *Server) getOwnersErrors(r *http.Request) reply {
	for _, name := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} {
		_, data, found := s.file(r, name)
		if !found {
			continue
		}
		problems := []object{}
		for number, line := range strings.Split(string(data), "\n") {
			line, _, _ = strings.Cut(line, "#")
			for i, owner := range strings.Fields(line) {
				if i > 0 && !strings.Contains(owner, "@") {
					problems = append(problems, object{
						"path": name, "line": number + 1, "column": strings.LastIndex(line, owner) + 1,
						"kind": "Invalid owner", "message": "Invalid owner", "source": line,
					})
				}
			}
		}
		return ok(object{"errors": problems})
	}
	return notFound()
}
