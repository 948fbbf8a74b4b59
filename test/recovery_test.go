package e2e

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/records"
)

const stateSecret = "only-the-state-holds-this"

// secondChange gives an approved change over a state that exists. Its resource keeps a secret and runs a command.
func secondChange(t *testing.T, command string) rig {
	r := start(t, fmt.Sprintf(`
-- vault/app/vault.tf --
resource "terraform_data" "vault" {
  triggers_replace = sensitive(%q)
}

resource "terraform_data" "work" {
  depends_on = [terraform_data.vault]

  provisioner "local-exec" {
    interpreter = ["bash", "-c"]
    command     = %q
  }
}
`, stateSecret, command), lab.Options{})
	r.do(openStep, approveStep, applyStep, "push app-dev 1 vault", approveStep)
	return r
}

const allThree = "terraform_data.queue terraform_data.vault terraform_data.work"

func (r rig) expectRescued() {
	r.t.Helper()
	rescued := r.records(records.Rescued)
	if len(rescued) != 1 || rescued[0].KMSKey != records.KeyAlias || !strings.Contains(string(rescued[0].Body), stateSecret) {
		r.fatalf("want one whole, encrypted state in the records; there are %d", len(rescued))
	}
	r.do("! expect printed "+stateSecret, "! expect printed lineage", "expect state app terraform_data.queue", "expect status 1 rpp/apply failure")
	for _, attempt := range r.records(records.Applies) {
		if strings.Contains(string(attempt.Body), stateSecret) {
			r.fatalf("%s holds the state's secret", attempt.Key)
		}
	}
}

func TestRecoveryOfAStateThatCannotBeUploaded(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{"from the file": "true", "from the output": "mkdir errored.tfstate"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := secondChange(t, command)
			r.failAt(applyStep, point{lab.Apply, writeState, 1})
			r.expectRescued()
			r.recover()
			r.expectRecovered(allThree)
			r.expectNothingLost()
		})
	}
}

func TestNoApplyBuildsOnAStateThatIsNotRestored(t *testing.T) {
	t.Parallel()
	r := secondChange(t, "true")
	r.failAt(applyStep, point{lab.Apply, writeState, 1})
	r.do("comment app-dev 1 'rpp unlock app'", planStep, applyStep, "expect says 1 'has not been restored'", "expect state app terraform_data.queue")
	check(t, r.AWS.Delete(lab.RecordsBucket, r.records(records.Rescued)[0].Key))
	r.do(planStep, applyStep, "expect state app "+allThree)
}

func TestRecoveryWhenTheRescueFailsToo(t *testing.T) {
	t.Parallel()
	r := secondChange(t, "mkdir errored.tfstate")
	r.watch(applyStep, func(at point) int {
		if at.kind == writeState || strings.HasPrefix(at.kind, "PUT rescued/") {
			return http.StatusForbidden
		}
		return 0
	})
	contains(t, "the reply", r.said(), "rpp has no copy", "unknown", "`terraform_data.vault`")
	r.do("! expect printed " + stateSecret)
}

func TestRecoveryAfterAWholeRunIsKilled(t *testing.T) {
	t.Parallel()
	r := start(t, openStep+"\n"+approveStep, lab.Options{})
	r.watch(applyStep, func(at point) int {
		if at.kind != writeState && at.job != lab.Report {
			return 0
		}
		_ = r.Kill() // A second call can find the job gone.
		return http.StatusForbidden
	})
	r.do("expect comments 1 1", planStep)
	contains(t, "the next run's comment", r.said(), "killed", "may exist without being in the state", "`terraform_data.queue`")
	r.recover()
	r.expectRecovered("terraform_data.queue")
}

func (r rig) signal(signal syscall.Signal) {
	if err := r.Signal(signal); err != nil {
		r.t.Errorf("%v: %v", signal, err)
	}
}

func TestCancelInterruptsTerraformOnce(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer busy.Close()
	// The command reports to the test and waits. Once the test has stopped listening, it just succeeds.
	r := secondChange(t, fmt.Sprintf("if : >/dev/tcp/127.0.0.1/%d; then exec sleep 60; fi", busy.Addr().(*net.TCPAddr).Port))
	go func() {
		if caller, err := busy.Accept(); err == nil {
			_, _ = caller.Close(), busy.Close()
			r.signal(syscall.SIGINT)
		}
	}()
	saving := point{lab.Apply, writeState, 1}
	r.strike(applyStep, saving, func(at point) int {
		if at == saving {
			r.signal(syscall.SIGTERM)
			time.Sleep(500 * time.Millisecond) // For a second interrupt to arrive, if there is one.
		}
		return 0
	})
	r.do("expect printed 'Interrupt received'", "! expect printed 'Two interrupts'", "expect says 1 'cancelled and stopped part-way'",
		"expect status 1 rpp/apply failure", "expect state app "+allThree)
	r.expectNothingLost()
	r.recover()
	r.expectRecovered(allThree)
}

// cancelAndHang cancels the apply job as the runner does, at a call that is never answered.
func (r rig) cancelAndHang(hung point, failing string) {
	r.t.Helper()
	ended := make(chan struct{})
	r.strike(applyStep, hung, func(at point) int {
		switch {
		case at == point{lab.Report, readRegistry, 1}:
			close(ended)
		case at == hung:
			r.signal(syscall.SIGINT)
			for _, next := range []struct {
				after  time.Duration
				signal syscall.Signal
			}{{7500 * time.Millisecond, syscall.SIGTERM}, {2500 * time.Millisecond, syscall.SIGKILL}} {
				select {
				case <-time.After(next.after):
					if r.Running() == lab.Apply {
						_ = r.Signal(next.signal) // It may end first.
					}
				case <-ended:
				}
			}
			return http.StatusForbidden
		case at.kind == failing:
			return http.StatusForbidden
		}
		return 0
	})
	if exit := r.job("apply app").Exit; exit != 1 {
		r.fatalf("the job did not end by itself within ten seconds: exit status %d", exit)
	}
}

func TestCancelWhenTerraformDoesNotStop(t *testing.T) {
	t.Parallel()
	t.Run("with no state", func(t *testing.T) {
		t.Parallel()
		r := start(t, openStep+"\n"+approveStep, lab.Options{})
		r.cancelAndHang(point{lab.Apply, writeState, 1}, "")
		contains(t, "the reply", r.said(), "was cancelled", "unknown", "`terraform_data.queue`")
		r.recover()
		r.expectRecovered("terraform_data.queue")
	})
	t.Run("with errored.tfstate", func(t *testing.T) {
		t.Parallel()
		r := secondChange(t, "true")
		r.cancelAndHang(point{lab.Apply, unlockState, 1}, writeState)
		r.expectRescued()
		r.recover()
		r.expectRecovered(allThree)
		r.expectNothingLost()
	})
}
