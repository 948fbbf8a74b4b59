package guard

import (
	"fmt"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/registry"
)

func (v *visit) remoteState(s setting) {
	config := setting{value: cty.EmptyObjectVal}
	for _, field := range s.fields {
		if field.name == "config" {
			config = field
		}
	}
	switch backend, _ := text(s.get("backend")); backend {
	case "s3":
	case "local":
		v.fileArguments(config, []string{"path", "workspace_dir"}, false)
		return
	default:
		v.refuse(ruleState, s.at, nil, "Read it from an s3 backend, and list it under allow.read_state.",
			"this remote state is not known to be in S3, so the registry cannot say who may read it")
		return
	}
	v.awsSettings(config)
	bucket, bucketKnown := text(config.get("bucket"))
	key, keyKnown := text(config.get("key"))
	cliWorkspace, workspaceKnown := textOr(s.get("workspace"), "default")
	prefix, prefixKnown := textOr(config.get("workspace_key_prefix"), "env:")
	if !bucketKnown || !keyKnown || !workspaceKnown || !prefixKnown {
		v.warn(ruleState, s.at, "List it under allow.read_state, or IAM will refuse the read.", "rpp cannot tell which state this reads")
		return
	}
	if cliWorkspace != "default" {
		key = path.Join(prefix, cliWorkspace, key)
	}
	v.readsState(s.at, bucket, key)
}

// stateObject finds a state that is read as a plain object.
func (v *visit) stateObject(s setting) {
	bucket, _ := text(s.get("bucket"))
	key, _ := text(s.get("key"))
	if v.reg.StateOwner(bucket, key) != nil {
		v.readsState(s.at, bucket, key)
	}
}

func (v *visit) readsState(at hcl.Range, bucket, key string) {
	if owner := v.reg.StateOwner(bucket, key); owner != nil {
		v.readsStateOf(at, owner)
	} else if address := "s3://" + bucket + "/" + key; !slices.Contains(v.workspace.Allow.ReadState, address) {
		v.mayNotRead(at, address, fmt.Sprintf("the state at %.300q", address))
	}
}

func (v *visit) readsStateOf(at hcl.Range, owner *registry.Workspace) {
	if owner.Name != v.workspace.Name && !v.workspace.MayRead(owner) {
		v.mayNotRead(at, string(owner.Name), fmt.Sprintf("the state of %s, which belongs to the team %s", owner.Name, owner.Team))
	}
}

func (v *visit) mayNotRead(at hcl.Range, entry, what string) {
	v.refuse(ruleState, at, v.need(func(to *Grants) bool { return grant(&to.Allow.ReadState, entry) }),
		"A state holds its secrets too. If its owners agree, ask for it under allow.read_state.", "%s may not read %s", v.workspace.Name, what)
}
