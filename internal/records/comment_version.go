package records

import (
	"context"
	"fmt"

	"github.com/rpp-project/rpp/internal/gate"
)

type commentVersionRecord struct {
	versioned
	gate.CommentVersion
}

// SaveCommentVersion records a comment that GitHub has accepted. Keys sort by GitHub's time, then by the order of writing.
func (r *Repo) SaveCommentVersion(ctx context.Context, pullRequest int, run Run, earlier int, version gate.CommentVersion) error {
	key := fmt.Sprintf("%s%s-%06d-%s.json", CommentVersions.pullPrefix(r.name, pullRequest),
		version.Revision.At.UTC().Format("20060102T150405Z"), earlier, run.NewID())
	return write(ctx, r.store, key, commentVersionRecord{CommentVersion: version})
}

// CommentVersions lists what the pull request's comment has shown, oldest first.
func (r *Repo) CommentVersions(ctx context.Context, pullRequest int) ([]gate.CommentVersion, error) {
	objects, err := r.store.list(ctx, CommentVersions.pullPrefix(r.name, pullRequest))
	if err != nil {
		return nil, err
	}
	stored, err := readAll[commentVersionRecord](ctx, r.store, objects)
	if err != nil {
		return nil, err
	}
	versions := make([]gate.CommentVersion, len(stored))
	for i, record := range stored {
		versions[i] = record.CommentVersion
	}
	return versions, nil
}
