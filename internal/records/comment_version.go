package records

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
)

type commentVersionRecord struct {
	versioned
	gate.CommentVersion
}

const versionTime = "20060102T150405Z"

// SaveCommentVersion records a comment that GitHub has accepted. Keys sort by GitHub's time, then by the order of writing.
func (r *Repo) SaveCommentVersion(ctx context.Context, pullRequest int, run Run, earlier int, version gate.CommentVersion) error {
	key := fmt.Sprintf("%s%s-%06d-%s.json", CommentVersions.pullPrefix(r.name, pullRequest),
		version.Revision.At.UTC().Format(versionTime), earlier, run.NewID())
	return write(ctx, r.store, key, commentVersionRecord{CommentVersion: version})
}

// CommentLog is the list of what a pull request's comment has shown. A version is read when it is first needed.
type CommentLog struct {
	store   *Store
	objects []object
	read    map[int]gate.CommentVersion
}

// CommentLog lists the versions as they are now.
func (r *Repo) CommentLog(ctx context.Context, pullRequest int) (*CommentLog, error) {
	objects, err := r.store.list(ctx, CommentVersions.pullPrefix(r.name, pullRequest))
	return &CommentLog{store: r.store, objects: objects, read: map[int]gate.CommentVersion{}}, err
}

// Len counts the versions.
func (l *CommentLog) Len() int { return len(l.objects) }

// Around gives, oldest first, the last version and all that tell what was on show at some times: those written in that
// second or in the last second before it with any, and for each, the one that replaced it.
func (l *CommentLog) Around(ctx context.Context, times ...time.Time) ([]gate.CommentVersion, error) {
	if len(l.objects) == 0 {
		return nil, nil
	}
	last := len(l.objects) - 1
	if _, err := l.version(ctx, last); err != nil {
		return nil, err
	}
	for _, at := range times {
		second := at.UTC().Format(versionTime)
		i, _ := slices.BinarySearchFunc(l.objects, second, func(item object, second string) int { return strings.Compare(secondOf(item), second) })
		for before := i - 1; i > 0 && secondOf(l.objects[i-1]) == secondOf(l.objects[before]); {
			i--
		}
		for ; i <= last && secondOf(l.objects[i]) <= second; i++ {
			if err := l.readUntilReplaced(ctx, i); err != nil {
				return nil, err
			}
		}
	}
	var versions []gate.CommentVersion
	for _, i := range slices.Sorted(maps.Keys(l.read)) {
		versions = append(versions, l.read[i])
	}
	return versions, nil
}

func secondOf(item object) string {
	second, _, _ := strings.Cut(path.Base(item.key), "-")
	return second
}

// readUntilReplaced nearly always ends at the next version. After an edit or a race it reads all the later ones.
func (l *CommentLog) readUntilReplaced(ctx context.Context, i int) error {
	shown, err := l.version(ctx, i)
	for later := shown; err == nil && !later.Replaced.Equal(shown.Revision) && i+1 < len(l.objects); i++ {
		later, err = l.version(ctx, i+1)
	}
	return err
}

func (l *CommentLog) version(ctx context.Context, i int) (gate.CommentVersion, error) {
	if _, known := l.read[i]; !known {
		record, _, err := read[commentVersionRecord](ctx, l.store, l.objects[i].key)
		if err != nil {
			return gate.CommentVersion{}, err
		}
		l.read[i] = record.CommentVersion
	}
	return l.read[i], nil
}
