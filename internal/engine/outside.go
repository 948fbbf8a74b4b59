package engine

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

const outsideFix = "Use a path under `path.module`, such as \"${path.module}/build/code.zip\". A script can write under $TMPDIR."

// writtenPaths names the argument by which a block writes a file.
var writtenPaths = map[string]string{
	"local_file": "filename", "local_sensitive_file": "filename", "archive_file": "output_path", "data.archive_file": "output_path",
}

func (s *Session) isOutside(file string) bool {
	name := s.locate(file)
	folder, _ := splitPrivate(name + "/")
	return within(name, "..") && folder == "" && file != os.DevNull
}

// checkWrites refuses a change whose apply the sandbox would stop. It prints no path, since one may be sensitive.
func (s *Session) checkWrites(change plannedChange) (err error) {
	if !strings.Contains(change.address, "_file.") {
		return nil
	}
	_, block := change.block()
	argument := writtenPaths[block[:max(0, strings.LastIndexByte(block, '.'))]]
	change.eachString(func(attribute, value string) {
		if argument != "" && attribute == argument && s.isOutside(value) {
			err = diag.Errorf(diag.Place{}, "the %s of %s is outside the repository, where the apply cannot write", argument, block).WithFix("%s", outsideFix)
		}
	})
	return err
}

// deniedPath matches the wording of Go, the shells and coreutils, and then that of Python and Node.
var deniedPath = regexp.MustCompile(`(?i)([^\s'"‘]+?)['"’]?: permission denied|permission denied(?::|, \w+) '([^']+)'`)

// Explain adds to a failure of the engine what rpp knows about a path that was denied or missing.
func (s *Session) Explain(err error) error {
	failed, ok := errors.AsType[*Failure](err)
	if !ok {
		return err
	}
	// The engine wraps its lines.
	output := strings.Join(strings.Fields(failed.Output), " ")
	if reason := s.unfetchedIn(output); reason != nil {
		failed.Output += "\n\n" + reason.Error()
	}
	if slices.ContainsFunc(deniedPath.FindAllStringSubmatch(output, -1), func(match []string) bool { return s.isOutside(match[1] + match[2]) }) {
		failed.Output += "\n\n" + diag.Errorf(diag.Place{}, "the path that was denied is outside the repository, and the sandbox keeps the code inside").
			WithFix("%s", outsideFix).Error()
	}
	return err
}
