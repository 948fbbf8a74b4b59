package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/registry"
)

// ApplyOnly reports whether only the apply phase writes events of this kind.
func (k EventKind) ApplyOnly() bool { return k == StartEvent || k == ApplyEvent || k == UnlockEvent }

// Span is a part of the audit trail.
type Span struct {
	// Folders holds PlanEvents, ApplyEvents or both.
	Folders []Kind
	// Repos is empty for every repository that has events, whether or not the registry still names it.
	Repos []registry.Repo
	// First and Last lie in the span's first and last day.
	First, Last time.Time
}

// StoredEvent is an event and where it lies.
type StoredEvent struct {
	Event
	Address string `json:"address"`
	Folder  Kind   `json:"-"`
}

// Unreadable is an object in the trail that cannot be taken as an event.
type Unreadable struct {
	Address string `json:"address"`
	Reason  string `json:"reason"`
}

// Trail is all that a span holds, in no order.
type Trail struct {
	Events     []StoredEvent
	Unreadable []Unreadable
}

// Trail reads a span. One bad object does not hide the others, but a list that fails is an error.
func (s *Store) Trail(ctx context.Context, span Span) (Trail, error) {
	keys, err := s.eventKeys(ctx, span)
	if err != nil {
		return Trail{}, err
	}
	var trail Trail
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallel)
	for _, key := range keys {
		group.Go(func() error {
			data, _, err := s.get(ctx, key)
			var event StoredEvent
			switch {
			case err == nil:
				event, err = openEvent(key, data)
			case errors.Is(err, ErrMissing), errors.As(err, new(smithy.APIError)):
				err = errors.Unwrap(err)
			default:
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			if event.Address = s.Address(key); err != nil {
				trail.Unreadable = append(trail.Unreadable, Unreadable{Address: event.Address, Reason: err.Error()})
			} else {
				trail.Events = append(trail.Events, event)
			}
			return nil
		})
	}
	err = group.Wait()
	return trail, err
}

// openEvent holds an event to its key. IAM limits where a job writes, and not what, so the key is the better witness.
func openEvent(key string, data []byte) (StoredEvent, error) {
	event, err := decode[Event](data)
	if err != nil {
		return StoredEvent{}, err
	}
	folder := PlanEvents
	if strings.HasPrefix(key, string(ApplyEvents)+"/") {
		folder = ApplyEvents
	}
	switch {
	case event.Kind == "":
		err = errors.New("it has no kind")
	case !strings.HasPrefix(key, folder.Prefix(event.Repo)+day(event.Time)+"/"):
		err = errors.New("its repository or its day is not that of its folder")
	case event.Kind.ApplyOnly() && folder != ApplyEvents:
		err = fmt.Errorf("the plan phase wrote it, and only the apply phase writes the kind %q", event.Kind)
	case min(event.Added, event.Changed, event.Destroyed) < 0:
		err = errors.New("it has a negative count")
	}
	return StoredEvent{Event: *event, Folder: folder}, err
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// eventKeys walks down from the span's folders, through owners and repositories, to its days. An object that lies
// higher than an event should is among the keys, so that it is reported.
func (s *Store) eventKeys(ctx context.Context, span Span) ([]string, error) {
	var folders, keys []string
	for _, folder := range span.Folders {
		if len(span.Repos) == 0 {
			folders = append(folders, string(folder)+"/")
		}
		for _, repo := range span.Repos {
			folders = append(folders, folder.Prefix(repo))
		}
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	first, last := day(span.First), day(span.Last)
	for len(folders) > 0 {
		var below []string
		var mu sync.Mutex
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(Parallel)
		for _, folder := range folders {
			group.Go(func() error {
				subfolders, objects, err := s.children(ctx, folder)
				subfolders = slices.DeleteFunc(subfolders, func(subfolder string) bool {
					name := strings.TrimSuffix(strings.TrimPrefix(subfolder, folder), "/")
					_, notDay := time.Parse(time.DateOnly, name)
					return strings.Count(folder, "/") == repoDepth && notDay == nil && (name < first || name > last)
				})
				mu.Lock()
				defer mu.Unlock()
				below, keys = append(below, subfolders...), append(keys, objects...)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		folders = below
	}
	return keys, nil
}

// repoDepth counts the parts of audit/PHASE/OWNER/NAME/.
const repoDepth = 4

// children lists what lies directly in a folder.
func (s *Store) children(ctx context.Context, folder string) (folders, keys []string, err error) {
	pages := s3.NewListObjectsV2Paginator(s.s3, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &folder, Delimiter: new("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, nil, s.failed("list", folder, err)
		}
		for _, common := range page.CommonPrefixes {
			folders = append(folders, aws.ToString(common.Prefix))
		}
		for _, item := range page.Contents {
			// S3's console marks a folder with an empty object of the folder's name.
			if key := aws.ToString(item.Key); key != folder {
				keys = append(keys, key)
			}
		}
	}
	return folders, keys, nil
}
