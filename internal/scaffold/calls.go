package scaffold

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// ownCommit starts a call to the repository and commit of the workflow that makes it.
const ownCommit = "$/"

var (
	call            = regexp.MustCompile(`(?m)^[ -]*uses: *["']?([^\s"']+)`)
	ownAction       = regexp.MustCompile(`(uses: )` + regexp.QuoteMeta(ownCommit) + `(\S+)`)
	workflowSetting = regexp.MustCompile(`ref: refs/\S+|--registry \S+`)
)

// calls lists what a file uses, each once.
func calls(content []byte) []string {
	var addresses []string
	for _, match := range call.FindAllSubmatch(content, -1) {
		addresses = append(addresses, string(match[1]))
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

// centralPath gives the place in the central repository that a call names, in either form, or nothing.
func centralPath(address string, repo registry.Repo) string {
	address, _, _ = strings.Cut(strings.ToLower(address), "@")
	for _, prefix := range []string{ownCommit, string(repo) + "/"} {
		if path, found := strings.CutPrefix(address, prefix); found {
			return path
		}
	}
	return ""
}

// checkCalls finds a skipped file that still names an earlier repository, ref or registry, or an action in another form.
func (p *Plan) checkCalls(name string, wanted []byte, repo registry.Repo) error {
	if !slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Path == name && c.Action == Skip }) || isRule(name) {
		return nil
	}
	current, err := p.read(name)
	made := calls(current)
	for _, address := range calls(wanted) {
		path := centralPath(address, repo)
		if path == "" {
			continue
		}
		if i := slices.IndexFunc(made, func(other string) bool { return other != address && centralPath(other, repo) == path }); i >= 0 {
			p.lacks(name, address+" in place of "+made[i])
		} else if !slices.Contains(made, address) {
			p.lacks(name, address)
		}
	}
	for _, setting := range workflowSetting.FindAll(wanted, -1) {
		if !bytes.Contains(append(clean(current), '\n'), setting) {
			p.lacks(name, strings.TrimSpace(string(setting)))
		}
	}
	return err
}

func (p *Plan) lacks(name, text string) {
	p.Unfinished = append(p.Unfinished, diag.Warningf(diag.Place{File: p.path(name)}, "this edited file does not say %s", text).
		WithFix("Correct it by hand, or delete it and run `rpp init` again."))
}
