package githubsim

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rpp-project/rpp/internal/lab/clock"
)

// File is a file, or a link when Link is set. A Link of the form submodule:SHA makes it a git submodule.
type File struct {
	Path       string
	Data       []byte
	Link       string
	Executable bool
}

// Change is one commit: files written over its parent's.
type Change struct {
	Message string
	Files   []File
	// Author is the name inside the commit, when it is not the pusher's.
	Author string
	// Removed are the files and folders that it deletes.
	Removed []string
}

// repository is a bare git repository.
type repository struct {
	program string
	root    string
	clock   *clock.Clock
	// name has no owner, and a public repository needs no token.
	name   string
	public bool
	// neighbours are the organisation's other repositories, by name.
	neighbours map[string]*repository
}

func initRepository(ctx context.Context, root string, clock *clock.Clock) (*repository, error) {
	return initNamed(ctx, root, Name, clock)
}

func initNamed(ctx context.Context, root, name string, clock *clock.Clock) (*repository, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("the lab needs git: %w", err)
	}
	g := &repository{program: program, root: root, clock: clock, name: name, neighbours: map[string]*repository{}}
	if err := os.MkdirAll(g.dir(), 0o750); err != nil {
		return nil, err
	}
	_, err = g.run(ctx, nil, "init", "--quiet", "--bare", "--template=", "--initial-branch="+DefaultBranch)
	return g, err
}

func (g *repository) dir() string { return filepath.Join(g.root, Owner, g.name+".git") }

// environment keeps the user's own git settings out.
func (g *repository) environment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=uploadpack.allowAnySHA1InWant", "GIT_CONFIG_VALUE_0=true",
		"GIT_CONFIG_KEY_1=uploadpack.allowFilter", "GIT_CONFIG_VALUE_1=true",
	}
}

func (g *repository) run(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, g.program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = g.dir(), g.environment(), stdin, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s%s", args[0], err, out, stderr.Bytes())
	}
	return strings.TrimSpace(string(out)), nil
}

// commit writes a change onto its parent, if it has one, and points the refs at it.
func (g *repository) commit(ctx context.Context, refs []string, parent string, change Change) (string, error) {
	var edits bytes.Buffer
	if parent != "" {
		fmt.Fprintf(&edits, "from %s\n", parent)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, path := range change.Removed {
		fmt.Fprintf(&edits, "D \"%s\"\n", quote.Replace(path))
	}
	for _, file := range change.Files {
		if commit, isSubmodule := strings.CutPrefix(file.Link, "submodule:"); isSubmodule {
			fmt.Fprintf(&edits, "M 160000 %s \"%s\"\n", commit, quote.Replace(file.Path))
			continue
		}
		mode, data := "100644", file.Data
		if file.Link != "" {
			mode, data = "120000", []byte(file.Link)
		} else if file.Executable {
			mode = "100755"
		}
		fmt.Fprintf(&edits, "M %s inline \"%s\"\ndata %d\n%s\n", mode, quote.Replace(file.Path), len(data), data)
	}
	return g.importCommit(ctx, refs, change.Author, change.Message, edits.String())
}

// merge makes git's own merge of two commits, and points the refs at it.
func (g *repository) merge(ctx context.Context, refs []string, author, message, ours, theirs string) (string, error) {
	tree, err := g.mergedTree(ctx, ours, theirs)
	if err != nil {
		return "", err
	}
	return g.importCommit(ctx, refs, author, message, fmt.Sprintf("from %s\nmerge %s\n%s", ours, theirs, tree))
}

// squash is merge with ours as the only parent.
func (g *repository) squash(ctx context.Context, refs []string, author, message, ours, theirs string) (string, error) {
	tree, err := g.mergedTree(ctx, ours, theirs)
	if err != nil {
		return "", err
	}
	return g.importCommit(ctx, refs, author, message, fmt.Sprintf("from %s\n%s", ours, tree))
}

// rebase copies each of their commits but merges onto ours, and points the ref at the last.
func (g *repository) rebase(ctx context.Context, ref, committer, ours, theirs string) (string, error) {
	commits, err := g.run(ctx, nil, "rev-list", "--reverse", "--topo-order", "--no-merges", ours+".."+theirs)
	if err != nil {
		return "", err
	}
	for commit := range strings.FieldsSeq(commits) {
		// Our files on the commit's parent make that parent the merge's base, which git 2.38 has no flag for.
		sibling, err := g.run(ctx, nil, "-c", "user.name=lab", "-c", "user.email=lab@example.com", "commit-tree", "-m", "Rebase", "-p", commit+"^", ours+"^{tree}")
		if err != nil {
			return "", err
		}
		tree, err := g.mergedTree(ctx, sibling, commit)
		if err != nil {
			return "", err
		}
		if ours, err = g.importCommit(ctx, []string{"refs/rebasing"}, committer, "Copy of "+commit, fmt.Sprintf("from %s\n%s", ours, tree)); err != nil {
			return "", err
		}
	}
	_, err = g.run(ctx, nil, "update-ref", ref, ours)
	return ours, err
}

// mergedTree gives the fast-import edit that sets a commit's files to the merge of two.
func (g *repository) mergedTree(ctx context.Context, ours, theirs string) (string, error) {
	tree, err := g.run(ctx, nil, "merge-tree", "--write-tree", "--name-only", ours, theirs)
	if err != nil {
		return "", fmt.Errorf("cannot merge (it takes git 2.38 and no conflict): %w", err)
	}
	return fmt.Sprintf("M 040000 %s \"\"\n", tree), nil
}

// importCommit uses fast-import, which needs one process and no work tree.
func (g *repository) importCommit(ctx context.Context, refs []string, author, message, edits string) (string, error) {
	var script bytes.Buffer
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter %s <%[2]s@example.com> %d +0000\ndata %d\n%s\n%s\n",
		refs[0], author, g.clock.Now().Unix(), len(message), message, edits)
	for _, ref := range refs[1:] {
		fmt.Fprintf(&script, "reset %s\nfrom :1\n\n", ref)
	}
	script.WriteString("get-mark :1\n")
	return g.run(ctx, &script, "fast-import", "--quiet", "--force")
}

// serve answers a fetch. http-backend refuses a push, since no user is named to it.
func (g *repository) serve(w http.ResponseWriter, r *http.Request) {
	// CGI cannot pass on a chunked body, which git sends when a request is large.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	backend := cgi.Handler{
		Path: g.program, Args: []string{"http-backend"}, Dir: g.root, Stderr: io.Discard,
		Env: append(g.environment(), "GIT_PROJECT_ROOT="+g.root, "GIT_HTTP_EXPORT_ALL=1"),
	}
	backend.ServeHTTP(w, r)
}
