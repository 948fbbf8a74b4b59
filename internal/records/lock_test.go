package records_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/clock"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	takers = 8
	// atOnce races overlap, since the SDK sleeps before it tries again.
	atOnce = 50
)

// lossyNetwork delivers every request, and loses the answer to a taker's first writes.
type lossyNetwork struct {
	client *http.Client
	losses int
}

func (n *lossyNetwork) Do(request *http.Request) (*http.Response, error) {
	response, err := n.client.Do(request)
	if err != nil || request.Method != http.MethodPut || n.losses == 0 {
		return response, err
	}
	n.losses--
	return nil, errors.Join(errors.New("connection reset by peer"), response.Body.Close())
}

// lockBucket is the lab's S3, and a way to reach it.
type lockBucket struct {
	server *awssim.Server
	calls  *traffic.Log
	client *http.Client
}

func startLockBucket(t *testing.T) lockBucket {
	t.Helper()
	b := lockBucket{calls: &traffic.Log{}, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: atOnce * takers}}}
	b.server = awssim.Start(awssim.Config{Account: "999999999999", Clock: &clock.Clock{}, Traffic: b.calls})
	t.Cleanup(b.server.Close)
	t.Cleanup(b.client.CloseIdleConnections)
	if err := b.server.CreateBucket("records"); err != nil {
		t.Fatal(err)
	}
	return b
}

// job gives a client of its own, as each job has.
func (b lockBucket) job(losses int) *records.Repo { return b.store(losses).Repo("acme/infra") }

func (b lockBucket) store(losses int) *records.Store {
	admin := b.server.Admin()
	return records.Open(aws.Config{
		Region: "us-east-1", BaseEndpoint: new(b.server.URL()), HTTPClient: &lossyNetwork{b.client, losses},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: admin.AccessKeyID, SecretAccessKey: admin.SecretAccessKey}, nil
		}),
	}, "records")
}

// race has every taker swap the same version at once. Pairs of them write the same lock, as two jobs of one run would.
func (b lockBucket) race(ctx context.Context, name registry.WorkspaceName, freed bool, losses int) error {
	steady := b.job(0)
	if freed {
		held, err := steady.SwapLock(ctx, name, records.LockVersion{}, records.Lock{PullRequest: 99})
		if err == nil {
			_, err = steady.SwapLock(ctx, name, held, records.Lock{FreedFrom: 99})
		}
		if err != nil {
			return err
		}
	}
	free, err := steady.Lock(ctx, name)
	if err != nil {
		return err
	}

	var versions [takers]records.LockVersion
	var errs [takers]error
	var group sync.WaitGroup
	gun := make(chan struct{})
	for i := range takers {
		job := b.job(losses)
		group.Go(func() {
			<-gun
			versions[i], errs[i] = job.SwapLock(ctx, name, free, records.Lock{PullRequest: 1 + i/2, Busy: true})
		})
	}
	close(gun)
	group.Wait()

	var winners []records.LockVersion
	for i, err := range errs {
		if err == nil {
			winners = append(winners, versions[i])
		} else if !errors.Is(err, records.ErrOvertaken) {
			return fmt.Errorf("a loser was not told that it lost: %w", err)
		}
	}
	if len(winners) != 1 {
		return fmt.Errorf("%d winners", len(winners))
	}
	if stored, err := steady.Lock(ctx, name); err != nil || stored.Nonce != winners[0].Nonce {
		return errors.Join(errors.New("the stored lock is not the winner's"), err)
	}
	_, err = steady.SwapLock(ctx, name, winners[0], free.Lock)
	return err
}

func TestEachRaceForALockHasOneWinner(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		races, losses int
		conflicts     bool
	}{
		"steady":            {races: 200},
		"with 409s":         {races: 50, conflicts: true},
		"with lost answers": {races: 50, losses: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := startLockBucket(t)
			var writes sync.Map
			b.calls.Intercept(func(call traffic.Call) int {
				if !c.conflicts || call.Method != http.MethodPut {
					return 0
				}
				// Three for each lock, so that no taker runs out of tries.
				count, _ := writes.LoadOrStore(call.Path, &atomic.Int32{})
				if n := count.(*atomic.Int32).Add(1); n >= 3 && n <= 5 {
					return http.StatusConflict
				}
				return 0
			})
			var group sync.WaitGroup
			slots := make(chan struct{}, atOnce)
			for i := range c.races {
				slots <- struct{}{}
				group.Go(func() {
					defer func() { <-slots }()
					if err := b.race(t.Context(), registry.WorkspaceName(fmt.Sprint("app-", i)), i%2 == 1, c.losses); err != nil {
						t.Errorf("race %d: %v", i, err)
					}
				})
			}
			group.Wait()
		})
	}
}
