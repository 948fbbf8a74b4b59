package records

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/registry"
)

// ApplyOnly reports whether only the apply phase writes events of this kind.
func (k EventKind) ApplyOnly() bool { return k == StartEvent || k == ApplyEvent || k == UnlockEvent }

// EndsApply reports whether an event of this kind ends the apply of its attempt. A refusal does: Terraform can find the
// plan stale after the start is recorded.
func (k EventKind) EndsApply() bool { return k == ApplyEvent || k == RefusalEvent }

// Span is a part of the audit trail.
type Span struct {
	// Folders holds PlanEvents, ApplyEvents or both.
	Folders []Kind
	// Repos is empty for every repository that has events, whether or not the registry still names it.
	Repos []registry.Repo
	// First and Last lie in the span's first and last day.
	First, Last time.Time
	// Wants spares the reading of an event whose key shows that it is not wanted.
	Wants func(EventLabel) bool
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

// Trail reads a span. One bad object does not hide the others, but a list that fails is an error. It leaves out the
// start of an apply whose end it has, or has passed over.
func (s *Store) Trail(ctx context.Context, span Span) (Trail, error) {
	type attempt struct{ repoFolder, id string }
	var keys []string
	starts, ends := map[attempt][]string{}, map[attempt]string{}
	err := s.eachEventKey(ctx, span, func(key string) {
		label, isLabelled := eventLabelOf(key)
		wanted := !isLabelled || span.Wants(label)
		if isLabelled && label.Attempt != "" && strings.HasPrefix(key, string(ApplyEvents)+"/") {
			switch id := (attempt{path.Dir(path.Dir(key)), label.Attempt}); {
			case label.Kind.EndsApply():
				ends[id] = s.Address(key)
			case label.Kind == StartEvent && wanted:
				starts[id], wanted = append(starts[id], key), false
			}
		}
		if wanted {
			keys = append(keys, key)
		}
	})
	var trail Trail
	if err == nil {
		err = s.readEvents(ctx, keys, &trail)
	}
	if err != nil {
		return Trail{}, err
	}
	unread := map[string]bool{"": true}
	for _, object := range trail.Unreadable {
		unread[object.Address] = true
	}
	keys = nil
	for id, start := range starts {
		if unread[ends[id]] {
			keys = append(keys, start...)
		}
	}
	err = s.readEvents(ctx, keys, &trail)
	return trail, err
}

func (s *Store) readEvents(ctx context.Context, keys []string, trail *Trail) error {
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
	return group.Wait()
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
	switch label, isLabelled := eventLabelOf(key); {
	case event.Kind == "":
		err = errors.New("it has no kind")
	case !strings.HasPrefix(key, folder.Prefix(event.Repo)+day(event.Time)+"/"):
		err = errors.New("its repository or its day is not that of its folder")
	case isLabelled && label != event.label():
		err = errors.New("its time, kind, workspace, team or attempt is not that of its name")
	case event.Kind.ApplyOnly() && folder != ApplyEvents:
		err = fmt.Errorf("the plan phase wrote it, and only the apply phase writes the kind %q", event.Kind)
	case min(event.Added, event.Changed, event.Destroyed) < 0:
		err = errors.New("it has a negative count")
	}
	return StoredEvent{Event: *event, Folder: folder}, err
}
