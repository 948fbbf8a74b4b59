package engine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// ErrStale means that the engine refused the saved plan, and changed nothing, because the state has moved on.
var ErrStale = errors.New("the state changed after the plan")

var (
	staleError = regexp.MustCompile(`^Error: (?:` +
		`Saved plan is stale The given plan file can no longer be applied because the state was changed|` +
		`Saved plan does not match the given state The given plan file can ?not be applied because it was created from a different state lineage)`)
	// progress matches a line such as "aws_vpc.main: Creating...".
	progress = regexp.MustCompile(`^\S.*: [A-Z][a-z]+\.\.\.`)
)

// Apply applies the saved plan, and writes the engine's output to out a whole line at a time. When ctx ends, the
// engine gets one interrupt, and Apply waits for it.
func (s *Session) Apply(ctx context.Context, out io.Writer) error {
	spec, err := s.confinement("apply")
	if err != nil {
		return err
	}
	log := applyLog{out: out}
	err = confined(spec, s.onDisk("."), func(tf *tfexec.Terraform) error {
		tf.SetStdout(lineWriter(log.stdout))
		tf.SetStderr(lineWriter(log.stderr))
		return tf.Apply(ctx, tfexec.DirOrPlan(s.planPath()))
	})
	if err != nil {
		if log.refusedAsStale() {
			err = ErrStale
		} else if log.refusedAsLocked() {
			err = ErrStateLocked
		}
		return failure(ctx, "apply", log.errorText.String(), err)
	}
	return nil
}

// ErroredState gives the state that the engine could not upload, or nil. It holds secrets in the clear.
func (s *Session) ErroredState() ([]byte, error) {
	state, err := s.readRegular(filepath.Join(CodeDir(""), s.inRepo(erroredState)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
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
}

func (l *applyLog) stdout(line []byte) {
	l.workBegan = l.workBegan || progress.Match(line)
	l.pass(line)
}

func (l *applyLog) stderr(line []byte) {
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
