package githubsim

import (
	"cmp"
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
	// run would trim the file's white space.
	cmd := exec.CommandContext(r.Context(), s.git.program, "cat-file", "blob", hash)
	cmd.Dir, cmd.Env = s.git.dir(), s.git.environment()
	data, err = cmd.Output()
	return hash, data, err == nil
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
