package engine

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/rpp-project/rpp/internal/engine/confined"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// ErrStale means that the engine refused the saved plan, and changed nothing, because the state has moved on.
var ErrStale = errors.New("the state changed after the plan")

// ErrStateLocked means that the engine could not take its own lock on the state, and changed nothing.
var ErrStateLocked = errors.New("the state's lock could not be taken")

// ErrCutShort means that the engine was killed or crashed, so the state may lack some of what it did.
var ErrCutShort = errors.New("the engine ended before it could save its state")

// stopTime is how long an interrupted engine may take. The runner kills a cancelled job after ten seconds, and the
// rest is for the records.
const stopTime = 7 * time.Second

var (
	staleError = regexp.MustCompile(`^Error: (?:` +
		`Saved plan is stale The given plan file can no longer be applied because the state was changed|` +
		`Saved plan does not match the given state The given plan file can ?not be applied because it was created from a different state lineage)`)
	// progress matches a line such as "aws_vpc.main: Creating...".
	progress = regexp.MustCompile(`^\S.*: [A-Z][a-z]+\.\.\.`)
)

// Apply applies the saved plan, and writes the engine's output to out a whole line at a time. When ctx ends, the
// engine gets one interrupt, and is killed if it has not stopped after stopTime.
func (s *Session) Apply(ctx context.Context, out io.Writer) error {
	options, err := s.applyVarFiles()
	if err != nil {
		return err
	}
	return s.run(ctx, "apply", func(spec sandbox.Spec, stderr io.Writer) error {
		log := applyLog{out: out}
		interrupted := make(chan time.Time, 1)
		defer context.AfterFunc(ctx, func() { interrupted <- time.Now() })()
		err := confined.Run(spec, s.paths.OnDisk("."), func(tf *tfexec.Terraform) error {
			tf.SetStdout(lineWriter(log.stdout))
			tf.SetStderr(lineWriter(log.stderr))
			if err := tf.SetWaitDelay(stopTime); err != nil {
				return err
			}
			return tf.Apply(ctx, append(options, tfexec.DirOrPlan(s.planPath()))...)
		})
		s.printedState = log.dump.state
		_, _ = io.WriteString(stderr, log.errorText.String()) // It goes to memory.
		switch {
		case err == nil:
			return nil
		// The kill's timer starts a moment apart from this one.
		case crashed(err), ctx.Err() != nil && time.Since(<-interrupted) > stopTime-100*time.Millisecond:
			return ErrCutShort
		case log.refusedAsStale():
			return ErrStale
		case log.refusedAsLocked():
			return ErrStateLocked
		}
		return err
	})
}

// crashed tells a signal or a panic from the engine's own report of errors, which has status 1.
func crashed(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() != 1
}

// ErroredState gives the state that the engine could not upload, or nil. It holds secrets in the clear.
func (s *Session) ErroredState() ([]byte, error) {
	state := s.printedState
	var err error
	if state == nil {
		state, err = s.paths.ReadRegular(filepath.Join(CodeDir(""), s.paths.InRepo(layout.ErroredState)))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && !json.Valid(state):
		return nil, errors.New("the engine wrote only a part of it")
	}
	return state, err
}

// lineWriter never fails: tfexec would stop reading, and the engine would hang halfway through an apply.
type lineWriter func(line []byte)

func (w lineWriter) Write(line []byte) (int, error) {
	w(line)
	return len(line), nil
}

type applyLog struct {
	mu        sync.Mutex
	out       io.Writer
	errorText strings.Builder
	workBegan bool
	dump      stateDump
}

func (l *applyLog) stdout(line []byte) {
	l.workBegan = l.workBegan || progress.Match(line)
	l.pass(line)
}

func (l *applyLog) stderr(line []byte) {
	line = l.dump.filter(line)
	l.errorText.Write(line)
	l.pass(line)
}

func (l *applyLog) pass(line []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.out.Write(line)
}

// refusedAsStale trusts only the very start of the errors, and only before any work: a provider words its own errors.
func (l *applyLog) refusedAsStale() bool {
	return !l.workBegan && staleError.MatchString(strings.Join(strings.Fields(l.errorText.String()), " "))
}

// refusedAsLocked trusts as little as refusedAsStale does.
func (l *applyLog) refusedAsLocked() bool {
	return !l.workBegan && strings.HasPrefix(strings.TrimSpace(l.errorText.String()), "Error: Error acquiring the state lock\n")
}
