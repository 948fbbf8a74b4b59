package semgrep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// The rules under which rpp reports code that the central rules have not seen. They are errors, so that such code is
// no way round a blocking check, and they differ so that a waiver for generated JSON excuses nothing else.
const (
	RuleNotScanned = "not-scanned"
	RuleJSON       = "json-not-scanned"
)

// The parts of the private folder.
const (
	codeFolder  = "code"
	rulesFolder = "rules"
	homeFolder  = "home"
)

// Scan gives the findings in a workspace's code. An error means that the scan could not run.
// The file system is rooted at the repository, and implements fs.ReadLinkFS.
func Scan(ctx context.Context, code fs.FS, ws *registry.Workspace, rules registry.Rules) (diag.List, error) {
	ruleFiles := ownRules(rules)
	if len(ruleFiles) == 0 {
		return nil, errors.New("there are no Semgrep rules: add some to checks/semgrep in the central repository, or set checks.semgrep to off")
	}
	scanner, err := findProgram()
	if err != nil {
		return nil, err
	}
	targets, err := collect(code, ws)
	if err != nil {
		return nil, err
	}
	if len(targets.copies) == 0 {
		return targets.unscanned.Sorted(), nil
	}
	dir, err := os.MkdirTemp("", "rpp-semgrep-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := layOut(dir, targets, ruleFiles); err != nil {
		return nil, fmt.Errorf("copy the code for the scan: %w", err)
	}
	report, err := scanner.scan(ctx, dir)
	if err != nil {
		return nil, err
	}
	found, err := report.findings(targets)
	if err != nil {
		return nil, err
	}
	return append(found, targets.unscanned...).Sorted(), nil
}

// ownRules picks the rule files, and names each so that the program will load it.
func ownRules(rules registry.Rules) map[string][]byte {
	files := map[string][]byte{}
	for name, content := range rules {
		name, isOurs := strings.CutPrefix(name, "semgrep/")
		extension := path.Ext(name)
		isExample := strings.Contains(path.Base(name), ".test.")
		content = plain(content)
		if strings.EqualFold(extension, ".json") {
			var file struct{ Rules json.RawMessage }
			isExample = isExample || json.Unmarshal(content, &file) == nil && file.Rules == nil
		}
		if extension != ".yaml" && extension != ".yml" {
			name += ".yaml"
		}
		if isOurs && !isExample {
			files[name] = content
		}
	}
	return files
}

func layOut(dir string, targets *targets, rules map[string][]byte) error {
	// An ignore file, even an empty one, replaces the built-in list that skips tests/ and vendor/.
	files := map[string][]byte{path.Join(codeFolder, ".semgrepignore"): nil}
	for name, file := range targets.copies {
		files[path.Join(codeFolder, name)] = file.content
	}
	for name, content := range rules {
		files[path.Join(rulesFolder, name)] = content
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, content, 0o600)); err != nil {
			return err
		}
	}
	return root.Mkdir(homeFolder, 0o700)
}
