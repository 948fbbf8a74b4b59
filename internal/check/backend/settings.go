package backend

import (
	"io/fs"

	"github.com/hashicorp/hcl/v2"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Settings holds the arguments that are not blank. One that is not known text is empty. The role is under "role_arn",
// however it was written.
type Settings map[string]string

// BlockSettings gives the settings of a root's backend block, which must exist. Check reports the block's faults.
func BlockSettings(fsys fs.FS, root *tfcode.Module, workspace *registry.Workspace) Settings {
	arguments, _ := readArguments(tfcode.RootOnly(fsys, workspace, root), workspace)
	return settingsOf(arguments)
}

// FileSettings gives the settings in a file for -backend-config.
func FileSettings(body hcl.Body) Settings {
	arguments, _ := argumentsOf(body, tfcode.Literal)
	return settingsOf(arguments)
}

func settingsOf(arguments []argument) Settings {
	settings := Settings{}
	for _, arg := range arguments {
		if kind := arg.value.Type(); arg.name == "assume_role" && arg.value.IsKnown() && kind.IsObjectType() && kind.HasAttribute("role_arn") {
			arg = argument{name: "role_arn", value: arg.value.GetAttr("role_arn")}
		}
		if !arg.isBlank() {
			settings[arg.name], _ = arg.text()
		}
	}
	return settings
}
