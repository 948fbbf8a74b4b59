package lab

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/registry"
)

// expectation looks at what the stand-ins saw. An error is neither true nor false, so ! does not turn it into a pass.
type expectation struct {
	form  string
	check func(*Lab, arguments) (holds bool, seen string, err error)
}

var expectations = []expectation{
	{"expect state WORKSPACE ADDRESS...", (*Lab).expectState},
	{"expect encrypted WORKSPACE", (*Lab).expectEncrypted},
	{"expect status PR CONTEXT success|pending|failure|error", (*Lab).expectStatus},
	{"expect described PR CONTEXT TEXT", (*Lab).expectDescribed},
	{"expect says PR TEXT", (*Lab).expectSays},
	{"expect comments PR N", (*Lab).expectComments},
	{"expect issues N", (*Lab).expectIssues},
	{"expect issue WORKSPACE TEXT", (*Lab).expectIssue},
	{"expect assumed TEXT", (*Lab).expectAssumed},
	{"expect output TEXT", (*Lab).expectOutput},
	{"expect printed TEXT", (*Lab).expectPrinted},
}

func (l *Lab) workspace(name string) (*registry.Workspace, error) {
	workspace := l.Registry.Find(name)
	if workspace == nil {
		return nil, fmt.Errorf("the registry has no workspace %q", name)
	}
	return workspace, nil
}

// State gives a workspace's state object, or nil when it has none.
func (l *Lab) State(name string) (*awssim.Object, error) {
	workspace, err := l.workspace(name)
	if err != nil {
		return nil, err
	}
	return l.AWS.Object(workspace.State.Bucket, workspace.State.ObjectKey())
}

func (l *Lab) expectState(a arguments) (bool, string, error) {
	object, err := l.State(a.word("WORKSPACE"))
	if err != nil {
		return false, "", err
	}
	var addresses []string
	if object != nil {
		if addresses, err = managedResources(object.Body); err != nil {
			return false, "", fmt.Errorf("cannot read the state: %w", err)
		}
	}
	return slices.Equal(addresses, slices.Sorted(slices.Values(a["ADDRESS"]))), "the state's resources are " + listed(addresses), nil
}

// managedResources lists a state's addresses as `terraform state list` writes them, sorted.
func managedResources(data []byte) ([]string, error) {
	var state struct {
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []struct {
				IndexKey json.RawMessage `json:"index_key"`
			}
		}
	}
	if err := json.Unmarshal(data, &state); err != nil {
		return nil, err
	}
	var addresses []string
	for _, resource := range state.Resources {
		if resource.Mode != "managed" {
			continue
		}
		for _, instance := range resource.Instances {
			address := strings.TrimPrefix(resource.Module+"."+resource.Type+"."+resource.Name, ".")
			if instance.IndexKey != nil {
				address += "[" + string(instance.IndexKey) + "]"
			}
			addresses = append(addresses, address)
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}

func (l *Lab) expectEncrypted(a arguments) (bool, string, error) {
	object, err := l.State(a.word("WORKSPACE"))
	if err != nil || object == nil {
		return false, "there is no state", err
	}
	wanted := l.Registry.Find(a.word("WORKSPACE")).State.KMSKey
	return object.KMSKey == wanted, fmt.Sprintf("the state's KMS key is %q, and the registry's %q", object.KMSKey, wanted), nil
}

func (l *Lab) expectStatus(a arguments) (bool, string, error) {
	return l.judgeStatus(a, func(status githubsim.Status) bool { return a.has(status.State) })
}

func (l *Lab) expectDescribed(a arguments) (bool, string, error) {
	return l.judgeStatus(a, func(status githubsim.Status) bool { return strings.Contains(status.Description, a.word("TEXT")) })
}

func (l *Lab) judgeStatus(a arguments, holds func(githubsim.Status) bool) (bool, string, error) {
	status, err := l.GitHub.Status(a.number("PR"), a.word("CONTEXT"))
	if err != nil || status.State == "" {
		return false, "the head has no such status", err
	}
	return holds(status), fmt.Sprintf("it is %s: %s", status.State, status.Description), nil
}

func (l *Lab) expectSays(a arguments) (bool, string, error) {
	if _, err := l.GitHub.Head(a.number("PR")); err != nil {
		return false, "", err
	}
	written := 0
	for _, comment := range l.LastStep().Comments() {
		if comment.Pull != a.number("PR") {
			continue
		}
		if line, found := lineWith(comment.Body, a.word("TEXT")); found {
			return true, "a comment says " + line, nil
		}
		written++
	}
	return false, fmt.Sprintf("the last step wrote %d of rpp's comments there, and none has the text", written), nil
}

func (l *Lab) expectComments(a arguments) (bool, string, error) {
	comments, err := l.GitHub.Comments(a.number("PR"))
	count := len(slices.DeleteFunc(comments, func(c githubsim.Comment) bool { return c.User != githubsim.ActionsBot }))
	return count == a.number("N"), fmt.Sprintf("rpp has %d there", count), err
}

func (l *Lab) expectAssumed(a arguments) (bool, string, error) {
	var names []string
	for _, session := range l.LastStep().Sessions {
		names = append(names, session.RoleName())
	}
	slices.Sort(names)
	holds := slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, a.word("TEXT")) })
	return holds, "the roles assumed in the last step are " + listed(slices.Compact(names)), nil
}

func (l *Lab) expectPrinted(a arguments) (bool, string, error) {
	type printed struct{ where, text string }
	var all []printed
	seen := l.SoFar()
	for _, comment := range seen.Writes {
		all = append(all, printed{"a comment", comment.Body})
	}
	for _, issue := range l.GitHub.IssueWrites() {
		all = append(all, printed{"an issue", issue.Title + "\n" + issue.Body})
	}
	for _, status := range seen.Statuses {
		all = append(all, printed{"a status", status.Context + " " + status.Description + " " + status.TargetURL})
	}
	for _, job := range seen.Jobs {
		all = append(all, printed{"the summary of " + job.Name(), job.Summary}, printed{"the log of " + job.Name(), job.Log})
	}
	for _, p := range all {
		if line, found := lineWith(p.text, a.word("TEXT")); found {
			return true, p.where + " has " + line, nil
		}
	}
	return false, "no comment, status, summary or log has the text", nil
}

// lineWith finds a part of a text, and quotes the start of the line that it is on.
func lineWith(text, part string) (string, bool) {
	before, after, found := strings.Cut(text, part)
	after, _, _ = strings.Cut(after, "\n")
	return fmt.Sprintf("%.160q", before[strings.LastIndex(before, "\n")+1:]+part+after), found
}
