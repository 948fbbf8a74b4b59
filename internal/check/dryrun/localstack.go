package dryrun

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
)

// stopTime is how long a LocalStack may go on answering after it was told to restart. Its supervisor kills it after 5 s.
const stopTime = 30 * time.Second

// claim is one dry run's hold on an open-source LocalStack, which only a restart empties. A fresh account would not do:
// buckets' names are global, and the code names its own accounts.
//
// LocalStack keeps what is put in its health report until it restarts. So a mark there shows whether it did restart, and
// whether another run has come since.
type claim struct {
	health, mark string
	taken        atomic.Bool
}

func newClaim(emulator string) *claim {
	return &claim{health: emulator + localStackHealth, mark: rand.Text()}
}

// restart empties LocalStack and takes it for this run.
func (c *claim) restart(ctx context.Context) error {
	if err := c.putMark(ctx); err != nil {
		return err
	}
	c.taken.Store(false)
	// It can end before it answers, so only the mark tells.
	_, _, _ = call(ctx, http.MethodPost, c.health, `{"action": "restart"}`)
	asked, marked := time.Now(), true
	answered := await(ctx, func() bool {
		marks, err := c.marks(ctx)
		marked = marks[c.mark]
		return err == nil && (!marked || time.Since(asked) > stopTime)
	})
	if !answered || marked {
		return diag.Errorf(diag.Place{}, "LocalStack could not be emptied: it has no reset, and it did not restart").
			WithFix("Run it from its image, or with `localstack-supervisor`, and read its log.")
	}
	c.taken.Store(true)
	return c.putMark(ctx)
}

// check fails if this run has taken LocalStack and no longer has it to itself.
func (c *claim) check(ctx context.Context) error {
	if !c.taken.Load() {
		return nil
	}
	if marks, _ := c.marks(ctx); len(marks) != 1 || !marks[c.mark] {
		return diag.Errorf(diag.Place{}, "LocalStack stopped during the dry run, or another dry run took it").
			WithFix("Plan again. Jobs that run at once each need a LocalStack of their own, which `pipeline.emulator.image` gives.")
	}
	return nil
}

func (c *claim) putMark(ctx context.Context) error {
	// A colon nests the key.
	status, _, err := call(ctx, http.MethodPut, c.health, fmt.Sprintf(`{"rpp-dry-runs:%s": true}`, c.mark))
	return emptyingError(localStackHealth, status, err)
}

func (c *claim) marks(ctx context.Context) (map[string]bool, error) {
	status, body, err := call(ctx, http.MethodGet, c.health, "")
	if err := emptyingError(localStackHealth, status, err); err != nil {
		return nil, err
	}
	var report struct {
		Marks map[string]bool `json:"rpp-dry-runs"`
	}
	err = json.Unmarshal(body, &report)
	return report.Marks, err
}
