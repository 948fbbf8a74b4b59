package lab_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"
)

// rest calls the repository's API, and reads the answer into one of go-github's types.
func (r rig) rest(token, method, path, body string, into any) (status int, links string) {
	r.t.Helper()
	request, err := http.NewRequest(method, r.GitHub.APIURL()+"/repos/acme/infra"+path, strings.NewReader(body))
	check(r.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	check(r.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check(r.t, err)
	if into != nil {
		check(r.t, json.Unmarshal(data, into))
	}
	return response.StatusCode, response.Header.Get("Link")
}

func TestPullRequestsReviewsAndActivity(t *testing.T) {
	r := plainRig(t)
	r.do("open dev a draft", "open visitor a fork", "open dev a onto release", "review lead 1 approve", "review ops 1 changes",
		"dismiss ops 1", "push lead 1 b as dev", "land ops b", "update dev 1", "merge 1")
	token := r.grant("plan").Token
	var first, fork, onto github.PullRequest
	r.rest(token, "GET", "/pulls/1", "", &first)
	r.rest(token, "GET", "/pulls/2", "", &fork)
	r.rest(token, "GET", "/pulls/3", "", &onto)
	equal(t, "first", fmt.Sprintln(first.GetState(), first.GetMerged(), first.GetDraft()), "closed true true\n")
	equal(t, "fork", fork.GetHead().GetRepo().GetFullName(), "visitor/infra")
	equal(t, "base", onto.GetBase().GetRef(), "release")

	var reviews []github.PullRequestReview
	r.rest(token, "GET", "/pulls/1/reviews", "", &reviews)
	equal(t, "the approval's commit", reviews[0].GetCommitID(), first.GetHead().GetSHA())
	equal(t, "dismissed", reviews[1].GetState(), "DISMISSED")
	equal(t, "time moves", reviews[1].GetSubmittedAt().After(reviews[0].GetSubmittedAt().Time), true)

	var history []string
	for path := "/activity?per_page=2&ref=" + first.GetHead().GetRef(); path != ""; {
		var entries []struct {
			Kind  string `json:"activity_type"`
			Actor github.User
		}
		_, links := r.rest(token, "GET", path, "", &entries)
		for _, entry := range entries {
			history = append(history, entry.Kind+" "+entry.Actor.GetLogin())
		}
		_, path, _ = strings.Cut(strings.TrimSuffix(links, `>; rel="next"`), "/repos/acme/infra")
	}
	equal(t, "activity", strings.Join(history, ", "), "branch_deletion dev, push dev, push lead, branch_creation dev")
}

func TestGitHubsLimitsAndTokens(t *testing.T) {
	r := plainRig(t)
	r.do("open dev a")
	head, err := r.GitHub.Head(1)
	check(t, err)
	writer, reader, ended := r.grant("rpp"), r.grant("plan"), r.grant("rpp")
	r.GitHub.Revoke(ended)
	body := func(length int) string { return `{"body":"` + strings.Repeat("é", length) + `"}` }
	status := func(length int) string {
		return `{"state":"pending","context":"rpp/plan","description":"` + strings.Repeat("x", length) + `"}`
	}
	for _, c := range []struct {
		token, method, path, body string
		want                      int
	}{
		{reader.Token, "GET", "", "", 200},
		{reader.Token, "GET", "/pulls/2", "", 404},
		{reader.Token, "POST", "/issues/1/comments", body(1), 403},
		{ended.Token, "GET", "", "", 401},
		{reader.IDRequestToken, "GET", "", "", 401},
		{writer.Token, "POST", "/issues/1/comments", body(65536), 201},
		{writer.Token, "POST", "/issues/1/comments", body(65537), 422},
		{writer.Token, "POST", "/statuses/" + head, status(140), 201},
		{writer.Token, "POST", "/statuses/" + head, status(141), 422},
		{writer.Token, "POST", "/statuses/" + head, strings.Replace(status(1), `"x"`, `"🚀"`, 1), 422},
	} {
		got, _ := r.rest(c.token, c.method, c.path, c.body, nil)
		equal(t, c.method+" "+c.path, got, c.want)
	}
	r.do("expect status 1 RPP/plan pending", "! expect status 1 rpp/plan success", "push dev 1 b", "! expect status 1 rpp/plan pending")
	r.do("fail /reviews 502")
	failed, _ := r.rest(reader.Token, "GET", "/pulls/1/reviews", "", nil)
	r.do("heal")
	healed, _ := r.rest(reader.Token, "GET", "/pulls/1/reviews", "", nil)
	equal(t, "failed and healed", [2]int{failed, healed}, [2]int{502, 200})
}

func TestComments(t *testing.T) {
	r := plainRig(t)
	r.do("open dev a", "comment lead 1 'it''s # fine' # A note.", "expect comments 1 0", "! expect says 1 fine")
	token := r.grant("rpp").Token
	var comment github.IssueComment
	for range 31 {
		r.rest(token, "POST", "/issues/1/comments", `{"body":"first"}`, &comment)
	}
	r.do("expect says 1 first", "expect comments 1 31", "heal", "! expect says 1 first")
	r.rest(token, "PATCH", fmt.Sprint("/issues/comments/", comment.GetID()), `{"body":"second"}`, nil)
	r.do("expect says 1 second", "expect printed first")

	var page []github.IssueComment
	_, links := r.rest(token, "GET", "/issues/1/comments", "", &page)
	equal(t, "first page", len(page) == 30 && strings.Contains(links, `page=2>; rel="next"`), true)
	equal(t, "quoting", page[0].GetBody(), "it's # fine")
	r.do("edit visitor 1 changed")
	r.rest(token, "GET", fmt.Sprint("/issues/comments/", page[0].GetID()), "", &comment)
	equal(t, "edited", comment.GetUser().GetLogin()+" "+comment.GetBody(), "lead changed")
	equal(t, "marked as edited", comment.GetUpdatedAt().After(comment.GetCreatedAt().Time), true)
}

func TestGitServer(t *testing.T) {
	r, dir := plainRig(t), t.TempDir()
	r.do("open visitor a fork", "land ops b", "update visitor 1")
	head, err := r.GitHub.Head(1)
	check(t, err)
	git := func(args ...string) (string, error) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	remote := func(token string) string {
		return strings.Replace(r.GitHub.URL(), "//", "//x-access-token:"+token+"@", 1) + "/acme/infra.git"
	}
	_, err = git("init")
	check(t, err)
	if _, err := git("fetch", remote("wrong"), head); err == nil {
		t.Error("fetched with a wrong token")
	}
	if out, err := git("fetch", remote(r.grant("plan").Token), head, "refs/pull/1/head"); err != nil {
		t.Fatal(out)
	}
	tree, _ := git("ls-tree", "-r", "--format=%(objectmode) %(path)", head)
	equal(t, "tree", tree, "100644 .github/workflows/rpp.yml\n100644 app/a file.tf\n100644 app/b.tf\n120000 app/link\n100644 app/main.tf\n")
	history, _ := git("rev-list", "--count", head)
	equal(t, "commits", history, "4\n")
}
