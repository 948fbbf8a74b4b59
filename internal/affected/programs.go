package affected

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// programWords are the blocks, types and arguments through which code runs a program.
var programWords = []string{"provisioner", "external", "exec", "local_command", "postrender"}

// runsPrograms reports whether a file may run a program, which could read any file of the repository.
// A wrong yes costs only a fresh approval; a wrong no lets unreviewed files in.
func runsPrograms(file *tfcode.File, src []byte) (found bool) {
	body, native := file.Body.(*hclsyntax.Body)
	if !native {
		return jsonRunsPrograms(src)
	}
	_ = hclsyntax.VisitAll(body, func(part hclsyntax.Node) hcl.Diagnostics {
		found = found || partRunsProgram(part)
		return nil
	})
	return found
}

func partRunsProgram(part hclsyntax.Node) bool {
	switch part := part.(type) {
	case *hclsyntax.Block:
		// The first label is a type, of a resource or of a dynamic block, unless the author chose it.
		typed := len(part.Labels) > 0 && part.Type != "variable" && part.Type != "output" && part.Type != "module"
		return slices.Contains(programWords, part.Type) || typed && slices.Contains(programWords, part.Labels[0])
	case *hclsyntax.Attribute:
		return part.Name == "exec" || part.Name == "postrender"
	case *hclsyntax.ObjectConsKeyExpr:
		key, _ := knownStart(part)
		return key == "exec"
	}
	return false
}

// jsonRunsPrograms looks at every key and string alike: without a provider's schema, JSON does not show what is a block.
func jsonRunsPrograms(src []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(src))
	for {
		token, err := decoder.Token()
		if err != nil {
			return !errors.Is(err, io.EOF)
		}
		if text, _ := token.(string); slices.Contains(programWords, text) {
			return true
		}
	}
}
