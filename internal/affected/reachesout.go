package affected

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/tfcode"
)

var (
	// programWords are the blocks, types and arguments through which code runs a program.
	programWords = []string{"provisioner", "external", "exec", "local_command"}
	// pathArguments are those in which common providers take a path.
	pathArguments = []string{"source", "source_dir", "source_file", "filename", "chart", "config_path", "config_paths"}

	fileFunction = regexp.MustCompile(`^(core::)?(file\w*|templatefile|templatestring)$`)
	parentFolder = regexp.MustCompile(`(^|[/\\])\.\.([/\\]|$)`)
)

// reachesOut reports whether a file may run a program or read a path. No such path is worked out, so any file of
// the repository may then matter. A wrong yes costs only a fresh approval; a wrong no lets unreviewed files in.
func reachesOut(file *tfcode.File, src []byte, moduleSources []string) bool {
	body, native := file.Body.(*hclsyntax.Body)
	if !native {
		return jsonReachesOut(file, src, moduleSources)
	}
	for _, block := range body.Blocks {
		if block.Type != "module" {
			if syntaxReachesOut(block) {
				return true
			}
			continue
		}
		for name, argument := range block.Body.Attributes {
			if name != "source" && syntaxReachesOut(argument) {
				return true
			}
		}
	}
	return false
}

func syntaxReachesOut(syntax hclsyntax.Node) (found bool) {
	_ = hclsyntax.VisitAll(syntax, func(part hclsyntax.Node) hcl.Diagnostics {
		found = found || partReachesOut(part)
		return nil
	})
	return found
}

func partReachesOut(part hclsyntax.Node) bool {
	switch part := part.(type) {
	case *hclsyntax.Block:
		// The first label is a type, of a resource or of a dynamic block, unless the author chose it.
		typed := len(part.Labels) > 0 && part.Type != "variable" && part.Type != "output"
		return slices.Contains(programWords, part.Type) || typed && slices.Contains(programWords, part.Labels[0])
	case *hclsyntax.Attribute:
		return part.Name == "exec" || slices.Contains(pathArguments, part.Name)
	case *hclsyntax.ObjectConsKeyExpr:
		key, _ := knownStart(part)
		return key == "exec"
	case *hclsyntax.FunctionCallExpr:
		return fileFunction.MatchString(part.Name)
	case *hclsyntax.ScopeTraversalExpr:
		return part.Traversal.RootName() == "path"
	case *hclsyntax.LiteralValueExpr:
		return part.Val.Type() == cty.String && !part.Val.IsNull() && parentFolder.MatchString(part.Val.AsString())
	}
	return false
}

// jsonReachesOut looks at every key and string alike: without a provider's schema, JSON does not show what is a block.
func jsonReachesOut(file *tfcode.File, src []byte, moduleSources []string) bool {
	hasResources := len(file.Blocks.OfType("resource"))+len(file.Blocks.OfType("data")) > 0
	decoder := json.NewDecoder(bytes.NewReader(src))
	for {
		token, err := decoder.Token()
		if err != nil {
			return !errors.Is(err, io.EOF)
		}
		text, _ := token.(string)
		if slices.Contains(programWords, text) || hasResources && slices.Contains(pathArguments, text) {
			return true
		}
		if !slices.Contains(moduleSources, text) && templateReachesOut(text) {
			return true
		}
	}
}

func templateReachesOut(text string) bool {
	if !strings.Contains(text, "{") {
		return parentFolder.MatchString(text)
	}
	template, invalid := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos)
	return invalid.HasErrors() || syntaxReachesOut(template)
}
