package plan

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPlanEndsSoonAfterANewerPush(t *testing.T) {
	failed := errors.New("the plan's own failure")
	for _, c := range []struct {
		pushAfter, ends time.Duration
		want            error
	}{{70 * time.Second, 90 * time.Second, errOutdated}, {2 * time.Hour, time.Hour, failed}} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			err := watch(t.Context(), func(context.Context) bool { return time.Since(began) >= c.pushAfter }, func(ctx context.Context) error {
				select {
				case <-ctx.Done():
				case <-time.After(time.Hour):
				}
				return failed
			})
			if !errors.Is(err, c.want) || time.Since(began) != c.ends {
				t.Errorf("with a push after %v, it ended after %v with %v", c.pushAfter, time.Since(began), err)
			}
		})
	}
}
