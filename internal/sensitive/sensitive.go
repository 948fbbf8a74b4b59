package sensitive

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfstate"
)

// readsAtOnce bounds the memory that large states take.
const readsAtOnce = 4

// Finder adds what it finds to a redactor.
type Finder struct {
	secrets   *change.Redactor
	registry  *registry.Registry
	workspace *registry.Workspace
	// own has the credentials that the engine reads its own state with, and aws those for any other.
	own, aws aws.Config

	mu sync.Mutex
	// marked gives the sensitive outputs of each state that has been read, by its bucket and key.
	marked map[[2]string]map[string]bool
	// unreadable has the remote states whose outputs are all masked, since rpp could not read which are sensitive.
	unreadable map[tfstate.Location]bool
}

// NewFinder makes a finder that reads states with the given credentials.
func NewFinder(secrets *change.Redactor, reg *registry.Registry, workspace *registry.Workspace, own, others aws.Config) *Finder {
	return &Finder{
		secrets: secrets, registry: reg, workspace: workspace, own: own, aws: others,
		marked: map[[2]string]map[string]bool{}, unreadable: map[tfstate.Location]bool{},
	}
}

// InAllowedStates reads the states under allow.read_state. One that cannot be read matters only if the engine can read
// it, which a later state shows.
func (f *Finder) InAllowedStates(ctx context.Context) {
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for _, entry := range f.workspace.Allow.ReadState {
		var at tfstate.Location
		at.Bucket, at.Key, _ = strings.Cut(strings.TrimPrefix(entry, "s3://"), "/")
		if other := f.registry.Find(entry); other != nil {
			at = tfstate.Location{Bucket: other.State.Bucket, Key: other.State.ObjectKey(), Region: other.State.Region}
		}
		reads.Go(func() error {
			_, err := f.sensitiveOutputs(ctx, at)
			return err
		})
	}
	_ = reads.Wait()
}

// InOwnState reads the workspace's state as it is now.
func (f *Finder) InOwnState(ctx context.Context) error {
	contents, err := tfstate.Open(f.own, f.workspace.State).Contents(ctx)
	f.add(ctx, contents)
	return err
}

// InState reads a state that is not in S3.
func (f *Finder) InState(ctx context.Context, state []byte) error {
	contents, err := tfstate.Scan(bytes.NewReader(state))
	f.add(ctx, contents)
	return err
}

// InPlanFile reads the two states that a saved plan holds: as the last apply left it, and as the plan refreshed it.
// It reports whether no apply has written the state yet.
func (f *Finder) InPlanFile(ctx context.Context, plan []byte) (unwritten bool, err error) {
	archive, err := zip.NewReader(bytes.NewReader(plan), int64(len(plan)))
	if err != nil {
		return false, fmt.Errorf("read the saved plan: %w", err)
	}
	previous, errPrevious := scanEntry(archive, "tfstate-prev")
	refreshed, errRefreshed := scanEntry(archive, "tfstate")
	f.add(ctx, previous)
	f.add(ctx, refreshed)
	return previous.Unwritten, errors.Join(errPrevious, errRefreshed)
}

// InNewPlan is InPlanFile, and gives what a reviewer should know of the states.
func (f *Finder) InNewPlan(ctx context.Context, plan []byte) (diag.List, error) {
	unwritten, err := f.InPlanFile(ctx, plan)
	var notes diag.List
	if at := f.workspace.State; unwritten {
		note := diag.Warningf(diag.Place{}, "there is no state yet at `s3://%s/%s`, so this plan starts from nothing", at.Bucket, at.ObjectKey()).
			WithFix("If the resources exist already, do not apply: have `state` corrected in the registry.")
		note.Rule = diag.RuleNoState
		notes = append(notes, note)
	}
	for at := range f.unreadable {
		notes = append(notes, diag.Warningf(diag.Place{}, "every output of `s3://%s/%s` is masked, since rpp cannot read which of them are sensitive", at.Bucket, at.Key).
			WithFix("List it under allow.read_state, and let the workspace's own roles read it."))
	}
	for i := range notes {
		notes[i].Check = "state"
	}
	return notes.Sorted(), err
}

func scanEntry(archive fs.FS, name string) (contents tfstate.Contents, err error) {
	entry, err := archive.Open(name)
	if err == nil {
		defer entry.Close()
		contents, err = tfstate.Scan(entry)
	}
	if err != nil {
		err = fmt.Errorf("read the saved plan's %s: %w", name, err)
	}
	return contents, err
}

// add marks a remote state's outputs by their names, so a value that the other workspace has since replaced is masked too.
func (f *Finder) add(ctx context.Context, contents tfstate.Contents) {
	f.secrets.Add(contents.Secrets...)
	for _, remote := range contents.RemoteStates {
		marked, err := f.sensitiveOutputs(ctx, remote.Location)
		if err != nil {
			f.unreadable[remote.Location] = true
		}
		for name, value := range remote.Outputs {
			if err != nil || marked[name] {
				f.secrets.Add(value)
			}
		}
	}
}

func (f *Finder) sensitiveOutputs(ctx context.Context, at tfstate.Location) (map[string]bool, error) {
	object := [2]string{at.Bucket, at.Key}
	f.mu.Lock()
	marked, read := f.marked[object]
	f.mu.Unlock()
	if read {
		return marked, nil
	}
	config := f.aws.Copy()
	config.Region = cmp.Or(at.Region, config.Region)
	contents, err := tfstate.Open(config, registry.State{Bucket: at.Bucket, Key: at.Key}).Contents(ctx)
	if err != nil {
		return nil, err
	}
	f.secrets.Add(contents.Secrets...)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.marked[object] = contents.SensitiveOutputs
	return contents.SensitiveOutputs, nil
}
