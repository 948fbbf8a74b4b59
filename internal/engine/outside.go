package engine

import (
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/planfile"
)

const outsideFix = "Use a path under `path.module`, such as \"${path.module}/build/code.zip\". A script can write under $TMPDIR."

// writtenPaths names the argument by which a block writes a file.
var writtenPaths = map[string]string{
	"local_file": "filename", "local_sensitive_file": "filename", "archive_file": "output_path", "data.archive_file": "output_path",
}

// checkWrites refuses a change whose apply the sandbox would stop. It prints no path, since one may be sensitive.
func (s *Session) checkWrites(change planfile.Change) (err error) {
	if !strings.Contains(change.Address, "_file.") {
		return nil
	}
	_, block := change.Block()
	argument := writtenPaths[block[:max(0, strings.LastIndexByte(block, '.'))]]
	change.EachString(func(attribute, value string) {
		if argument != "" && attribute == argument && s.paths.IsOutside(value) {
			err = diag.Errorf(diag.Place{}, "the %s of %s is outside the repository, where the apply cannot write", argument, block).WithFix("%s", outsideFix)
		}
	})
	return err
}
