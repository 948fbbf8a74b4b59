package github

import (
	"context"
	"errors"
	"fmt"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// ErrNoFile means that GitHub said that the file does not exist. A denial or a failure is never read as this.
var ErrNoFile = errors.New("no such file")

// Identity is what a repository's OIDC tokens will say of it, and its default branch.
type Identity struct {
	// Repo differs from the name that was asked for after a rename or a transfer.
	Repo          registry.Repo
	ID, OwnerID   int64
	DefaultBranch string
}

// Identity reads the repository itself.
func (c *Client) Identity(ctx context.Context) (Identity, error) {
	repo, _, err := c.api.Repositories.Get(ctx, c.owner, c.name)
	if err != nil {
		return Identity{}, failed("read the repository", err)
	}
	return Identity{
		Repo: registry.NewRepo(repo.GetFullName()), ID: repo.GetID(), OwnerID: repo.GetOwner().GetID(),
		DefaultBranch: repo.GetDefaultBranch(),
	}, nil
}

// File reads a file of up to 1 MB at a branch, a tag or a commit.
func (c *Client) File(ctx context.Context, path, ref string) (string, error) {
	file, _, _, err := c.api.Repositories.GetContents(ctx, c.owner, c.name, path, &api.RepositoryContentGetOptions{Ref: ref})
	switch {
	case isNotFound(err), err == nil && file.GetType() != "file":
		return "", ErrNoFile
	case err != nil:
		return "", failed("read "+path, err)
	}
	text, err := file.GetContent()
	if err != nil {
		return "", fmt.Errorf("GitHub's answer had no text when asked to read %s: %w", path, err)
	}
	return text, nil
}

// OwnersProblem is a line of CODEOWNERS that GitHub ignores.
type OwnersProblem struct {
	diag.Place
	Kind string
}

// OwnersProblems asks GitHub to validate a branch's CODEOWNERS. Without one, the error is ErrNoFile.
func (c *Client) OwnersProblems(ctx context.Context, branch string) ([]OwnersProblem, error) {
	answer, _, err := c.api.Repositories.GetCodeownersErrors(ctx, c.owner, c.name, &api.GetCodeownersErrorsOptions{Ref: branch})
	if isNotFound(err) {
		return nil, ErrNoFile
	} else if err != nil {
		return nil, failed("check CODEOWNERS", err)
	}
	var problems []OwnersProblem
	for _, problem := range answer.Errors {
		problems = append(problems, OwnersProblem{diag.Place{File: problem.Path, Line: problem.Line}, problem.Kind})
	}
	return problems, nil
}
