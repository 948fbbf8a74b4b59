package doctor

import (
	"context"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/registry"
)

// use is a `uses`, and where it stands.
type use struct {
	caller.Use
	at diag.Place
}

func usesIn(at diag.Place, text string) ([]use, error) {
	found, err := caller.Uses([]byte(text))
	uses := make([]use, len(found))
	for i, u := range found {
		uses[i] = use{u, diag.Place{File: at.File, Line: u.Line}}
	}
	return uses, err
}

// centralUses is what the central repository's workflows use at pipeline.ref, through every file of its own.
type centralUses struct {
	// called runs under the rules of each team's repository, and own under those of the central one.
	called, own []use
	// problems are the files that are missing or could not be read. The lists lack what those use.
	problems diag.List
}

// incomplete says so where a check of the lists would otherwise pass.
func (u centralUses) incomplete(at diag.Place, t *task) {
	if u.problems != nil {
		t.notChecked(at, "all that the pipeline uses against its rules", errors.New("part of the central repository could not be read"),
			"Mend what the check `actions` finds in the central repository.")
	}
}

func (c *checker) readCentralUses(ctx context.Context) centralUses {
	repo, _, err := c.central()
	if err != nil {
		return centralUses{problems: diag.List{unread(diag.Place{File: string(c.Registry.Pipeline.Repo)}, "its workflows", err, readContents)}}
	}
	w := walk{repo: repo, pipeline: c.Registry.Pipeline, read: map[string][]use{}}
	called := w.from(ctx, false, caller.Path)
	own := w.from(ctx, true, caller.Folder+"/publish.yml", caller.Folder+"/validate.yml")
	return centralUses{called: called, own: own, problems: w.problems}
}

// walk reads each of the central repository's files once.
type walk struct {
	repo     repository
	pipeline *registry.Pipeline
	read     map[string][]use
	problems diag.List
}

// from follows a step's `./PATH` only if the central repository is what the job has checked out.
func (w *walk) from(ctx context.Context, checkedOut bool, queue ...string) (all []use) {
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		for _, u := range w.file(ctx, queue[0]) {
			all = append(all, u)
			repo, target, _ := u.Target()
			switch own := repo == w.pipeline.Repo || u.AtOwnCommit(); {
			case u.Job != "" && (own || repo == ""):
				queue = append(queue, target)
			case own || checkedOut && repo == "" && target != "":
				queue = append(queue, path.Join(target, "action.yml"))
			}
		}
	}
	return all
}

func (w *walk) file(ctx context.Context, name string) []use {
	if uses, ok := w.read[name]; ok {
		return uses
	}
	at := w.repo.place(name)
	text, err := w.repo.File(ctx, name, w.pipeline.Ref)
	if errors.Is(err, github.ErrNoFile) && path.Base(name) == "action.yml" {
		text, err = w.repo.File(ctx, path.Join(path.Dir(name), "action.yaml"), w.pipeline.Ref)
	}
	if errors.Is(err, github.ErrNoFile) {
		w.problems = append(w.problems, diag.Errorf(at, "there is no such file at %s", w.pipeline.Ref).WithFix(initCentral))
	} else if err != nil {
		w.problems = append(w.problems, unread(at, "what it uses", err, readContents))
	}
	if w.read[name], err = usesIn(at, text); err != nil {
		w.problems = append(w.problems, diag.Errorf(at, "it is not a workflow or an action that GitHub can read: %v", err).WithFix(upgradeCentral))
	}
	return w.read[name]
}

var commitID = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)

// shortRef is pipeline.ref as a reusable workflow's `uses` must write it.
func shortRef(pipeline *registry.Pipeline) string {
	return strings.TrimPrefix(strings.TrimPrefix(pipeline.Ref, "refs/heads/"), "refs/tags/")
}

// checkRef looks at a job that calls one of the central workflows by name.
func checkRef(u use, pipeline *registry.Pipeline) diag.List {
	repo, file, ref := u.Target()
	if u.Job == "" || repo != pipeline.Repo || ref == shortRef(pipeline) {
		return nil
	}
	why := "the roles trust only " + pipeline.Ref
	if ref == pipeline.Ref {
		why = "GitHub does not allow the prefix refs/heads/ or refs/tags/ there"
	} else if commitID.MatchString(ref) {
		why += ", never a commit"
	}
	return diag.List{diag.Errorf(u.at, "job %s calls the pipeline at %q, and %s", u.Job, ref, why).
		WithFix("Write `uses: %s/%s@%s`.", pipeline.RepoAsSpelled(), file, shortRef(pipeline))}
}
