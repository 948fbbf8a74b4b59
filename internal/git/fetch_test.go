package git_test

import (
	"encoding/base64"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/testenv"
)

const token = "made-up-token"

func serve(t *testing.T, handler http.HandlerFunc) git.Remote {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return git.Remote{URL: server.URL + "/.git", Token: token}
}

func holdsToken(text string) bool {
	return strings.Contains(text, token) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)))
}

func TestFetch(t *testing.T) {
	c, ctx := gittest.New(t), t.Context()
	first := c.Commit(gittest.Files{"f": "1"})
	c.Git("tag", "v1")
	backend := &cgi.Handler{
		Path: testenv.Tool(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + c.Dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	var requests atomic.Int32
	remote := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); requests.Add(1) <= 2 || password != token {
			http.Error(w, "no", http.StatusBadGateway)
			return
		}
		backend.ServeHTTP(w, r)
	})
	repo := must(git.Init(ctx, t.TempDir()))
	fetch := func(commits []git.Hash, branches ...string) {
		t.Helper()
		if err := repo.Fetch(ctx, remote, commits, branches); err != nil {
			t.Fatal(err)
		}
	}

	fetch([]git.Hash{first, first}, "main", "main")
	seen := requests.Load()
	if fetch([]git.Hash{first}); requests.Load() != seen {
		t.Error("a commit that was present was fetched again")
	}
	c.Git("commit", "--amend", "--message=rewritten")
	fetch(nil, "main")
	if got := must(repo.Branch(ctx, "main")); got != c.Head() {
		t.Errorf("main is %s, want %s", got, c.Head())
	}
	if _, err := repo.Resolve(ctx, "v1"); err == nil {
		t.Error("a tag was fetched")
	}
	for _, name := range []string{"*", "main:refs/heads/x", "main\nmain", ""} {
		if err := repo.Fetch(ctx, remote, nil, []string{name}); err == nil || !strings.Contains(err.Error(), "not the name") {
			t.Errorf("branch %q: %v", name, err)
		}
	}
	files := os.DirFS(repo.Top())
	if err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && holdsToken(string(must(fs.ReadFile(files, name)))) {
			t.Errorf("%s holds the token", name)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func TestFetchErrorHidesTheToken(t *testing.T) {
	t.Parallel()
	remote := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "refused "+token+" in "+r.Header.Get("Authorization"), http.StatusForbidden)
	})
	err := must(git.Init(t.Context(), t.TempDir())).Fetch(t.Context(), remote, nil, []string{"main"})
	if err == nil || !strings.Contains(err.Error(), "refused") || holdsToken(err.Error()) {
		t.Errorf("error: %v", err)
	}
}

func TestFetchFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	remote := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) })
	if must(git.Init(t.Context(), t.TempDir())).Fetch(t.Context(), remote, nil, []string{"main"}) == nil {
		t.Error("no error")
	}
}
