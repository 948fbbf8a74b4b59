package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

// step is one way to write something that happens.
type step struct {
	form string
	run  func(*Lab, context.Context, arguments) error
}

var steps = []step{
	{"open USER FOLDER", triggers((*Lab).open)},
	{"open USER FOLDER fork|draft", triggers((*Lab).open)},
	{"open USER FOLDER onto BRANCH", triggers((*Lab).open)},
	{"push USER PR FOLDER", triggers((*Lab).push)},
	{"push USER PR FOLDER as NAME", triggers((*Lab).push)},
	{"force USER PR FOLDER", triggers((*Lab).force)},
	{"retarget USER PR", triggers((*Lab).retarget)},
	{"remove USER PR PATH", triggers((*Lab).remove)},
	{"land USER FOLDER", (*Lab).land},
	{"direct USER FOLDER", triggers((*Lab).direct)},
	{"update USER PR", triggers((*Lab).update)},
	{"review USER PR approve|changes|comment", triggers((*Lab).review)},
	{"dismiss USER PR", triggers((*Lab).dismiss)},
	{"comment USER PR TEXT", triggers((*Lab).comment)},
	{"edit USER PR TEXT", (*Lab).edit},
	{"hide PR", (*Lab).hide},
	{"merge PR", (*Lab).merge},
	{"merge PR squash|rebase", (*Lab).merge},
	{"merge PR by USER", (*Lab).merge},
	{"merge PR by USER squash|rebase", (*Lab).merge},
	{"merge PR queue BEHIND...", (*Lab).mergeByQueue},
	{"merge PR by USER queue BEHIND...", (*Lab).mergeByQueue},
	{"close PR", triggers((*Lab).closePull)},
	{"reopen PR", triggers((*Lab).reopen)},
	{"schedule", triggers((*Lab).schedule)},
	{"dispatch USER BRANCH", triggers((*Lab).dispatch)},
	{"selftest USER", triggers((*Lab).selfTest)},
	{"publish FOLDER", func(l *Lab, ctx context.Context, a arguments) error { return l.publish(ctx, a.word("FOLDER")) }},
	{"team TEAM MEMBER...", (*Lab).team},
	{"secret ARN TEXT", (*Lab).secret},
	{"issues on|off", (*Lab).switchIssues},
	{"hold", (*Lab).hold},
	{"release", (*Lab).endHold},
	{"release reversed", (*Lab).endHold},
	{"drop", (*Lab).endHold},
	{"call plan|apply PR WORKSPACE", (*Lab).call},
	{"tflock WORKSPACE", (*Lab).tflock},
	{"run ARGUMENT...", (*Lab).run},
	{"tamper WORKSPACE", (*Lab).tamper},
	{"fail TEXT STATUS", (*Lab).fail},
	{"heal", (*Lab).heal},
}

// triggers makes a step of an action whose event starts the workflow.
func triggers(action func(*Lab, context.Context, arguments) (githubsim.Event, error)) func(*Lab, context.Context, arguments) error {
	return func(l *Lab, ctx context.Context, a arguments) error {
		event, err := action(l, ctx, a)
		if err != nil {
			return err
		}
		return l.deliver(ctx, event)
	}
}

// Trigger is a step for an event from the GitHub stand-in that no line makes, such as its Schedule or Enqueue.
func (l *Lab) Trigger(ctx context.Context, event githubsim.Event) error {
	l.beginStep()
	return l.deliver(ctx, event)
}

func (l *Lab) deliver(ctx context.Context, events ...githubsim.Event) error {
	for _, event := range events {
		switch {
		case !l.startsRun(ctx, event):
		case l.holding:
			l.queue = append(l.queue, event)
		default:
			if err := l.runWorkflow(ctx, event, (*workflowRun).central); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Lab) change(a arguments) githubsim.Change {
	return githubsim.Change{Message: a.word("FOLDER"), Files: l.files.Folder(a.word("FOLDER")), Author: a.word("NAME")}
}

func (l *Lab) open(ctx context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.Open(ctx, a.word("USER"), githubsim.Proposal{
		Change: l.change(a), Fork: a.has("fork"), Draft: a.has("draft"), Base: a.word("BRANCH"),
	})
}

func (l *Lab) push(ctx context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.Push(ctx, a.word("USER"), a.number("PR"), l.change(a))
}

func (l *Lab) force(ctx context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.ForcePush(ctx, a.word("USER"), a.number("PR"), l.change(a))
}

func (l *Lab) retarget(_ context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.Retarget(a.word("USER"), a.number("PR"))
}

func (l *Lab) remove(ctx context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.Push(ctx, a.word("USER"), a.number("PR"), githubsim.Change{Message: "Remove", Removed: []string{a.word("PATH")}})
}

func (l *Lab) land(ctx context.Context, a arguments) error {
	return l.GitHub.Land(ctx, a.word("USER"), l.change(a))
}

func (l *Lab) direct(ctx context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.PushDirectly(ctx, a.word("USER"), l.change(a))
}

func (l *Lab) update(ctx context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.Update(ctx, a.word("USER"), a.number("PR"))
}

func (l *Lab) review(_ context.Context, a arguments) (githubsim.Event, error) {
	verdict := githubsim.Commented
	if a.has("approve") {
		verdict = githubsim.Approved
	} else if a.has("changes") {
		verdict = githubsim.ChangesRequested
	}
	return l.GitHub.Review(a.word("USER"), a.number("PR"), verdict)
}

func (l *Lab) dismiss(_ context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.Dismiss(a.word("USER"), a.number("PR"))
}

func (l *Lab) comment(_ context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.Comment(a.word("USER"), a.number("PR"), commentText(a))
}

func commentText(a arguments) string { return strings.ReplaceAll(a.word("TEXT"), `\n`, "\n") }

func (l *Lab) edit(_ context.Context, a arguments) error {
	comments, err := l.GitHub.Comments(a.number("PR"))
	if err != nil {
		return err
	}
	for _, comment := range slices.Backward(comments) {
		if comment.User != githubsim.ActionsBot {
			return l.GitHub.Edit(comment.ID, commentText(a))
		}
	}
	return errors.New("nobody but rpp has commented there")
}

func (l *Lab) hide(_ context.Context, a arguments) error {
	comments, err := l.GitHub.Comments(a.number("PR"))
	if err != nil {
		return err
	}
	for _, comment := range slices.Backward(comments) {
		if comment.User == githubsim.ActionsBot && strings.HasPrefix(comment.Body, "<!-- rpp:plan -->") {
			return l.GitHub.Hide(comment.ID)
		}
	}
	return errors.New("rpp has no plan comment there")
}

func (l *Lab) merge(ctx context.Context, a arguments) error {
	events, err := l.GitHub.Merge(ctx, a.word("USER"), a.number("PR"), githubsim.MergeMethod(a.word("squash|rebase")))
	if err != nil {
		return err
	}
	return l.deliver(ctx, events...)
}

func (l *Lab) mergeByQueue(ctx context.Context, a arguments) error {
	numbers := []int{a.number("PR")}
	for _, word := range a["BEHIND"] {
		number, err := strconv.Atoi(word)
		if err != nil {
			return fmt.Errorf("%q is not the number of a pull request", word)
		}
		numbers = append(numbers, number)
	}
	events, err := l.GitHub.MergeByQueue(ctx, a.word("USER"), numbers...)
	if err != nil {
		return err
	}
	return l.deliver(ctx, events...)
}

func (l *Lab) closePull(_ context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.ClosePull(a.number("PR"))
}

func (l *Lab) reopen(_ context.Context, a arguments) (githubsim.Event, error) {
	return l.GitHub.Reopen(a.number("PR"))
}

func (l *Lab) hold(context.Context, arguments) error {
	l.holding = true
	return nil
}

func (l *Lab) endHold(ctx context.Context, a arguments) error {
	queue := l.queue
	l.holding, l.queue = false, nil
	if a.has("drop") {
		return nil
	}
	if a.has("reversed") {
		slices.Reverse(queue)
	}
	return l.deliver(ctx, queue...)
}

func (l *Lab) call(ctx context.Context, a arguments) error {
	event, err := l.GitHub.LatestEvent(a.number("PR"))
	if err != nil {
		return err
	}
	return l.runWorkflow(ctx, event, func(run *workflowRun, ctx context.Context) error {
		_, err := run.job(ctx, JobKind(a.word("plan|apply")), a.word("WORKSPACE"))
		return err
	})
}

// tflock writes the lock file that Terraform's S3 backend writes.
func (l *Lab) tflock(_ context.Context, a arguments) error {
	workspace, err := l.workspace(a.word("WORKSPACE"))
	if err != nil {
		return err
	}
	state := workspace.State
	lock, err := json.Marshal(struct {
		ID, Operation, Info, Who, Version, Path string
		Created                                 time.Time
	}{
		ID: "5f0c1a52-7d3e-4b19-9a64-0e2b8c7d41f3", Operation: "OperationTypeApply", Who: "someone@laptop", Version: "1.11.0",
		Path: state.Bucket + "/" + state.ObjectKey(), Created: l.clock.Now(),
	})
	if err != nil {
		return err
	}
	return l.AWS.Put(state.Bucket, state.LockKey(), lock)
}

func (l *Lab) tamper(_ context.Context, a arguments) error {
	objects, err := l.AWS.Objects(RecordsBucket, "plans/")
	if err != nil {
		return err
	}
	workspace := a.word("WORKSPACE")
	plans := slices.DeleteFunc(objects, func(o awssim.Object) bool {
		return !strings.Contains(o.Key, "/"+workspace+"/") || !strings.HasSuffix(o.Key, ".tfplan") || len(o.Body) == 0
	})
	if len(plans) == 0 {
		return fmt.Errorf("no plan of %s is stored", workspace)
	}
	newest := slices.MaxFunc(plans, func(a, b awssim.Object) int { return a.Modified.Compare(b.Modified) })
	newest.Body[len(newest.Body)/2] ^= 0xff
	return l.AWS.Put(RecordsBucket, newest.Key, newest.Body)
}

func (l *Lab) fail(_ context.Context, a arguments) error {
	l.GitHub.Fail(a.word("TEXT"), a.number("STATUS"))
	return nil
}

func (l *Lab) heal(context.Context, arguments) error {
	l.GitHub.Heal()
	return nil
}
