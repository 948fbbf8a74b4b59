package backend

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

func (b s3Block) bucket(arg argument, bucket string) diag.List {
	return b.address(arg, bucket, b.workspace.State.Bucket)
}

func (b s3Block) key(arg argument, key string) diag.List {
	return b.address(arg, key, b.workspace.State.Key)
}

func (b s3Block) keyPrefix(arg argument, prefix string) diag.List {
	state := b.workspace.State
	// The default CLI workspace's address has no prefix.
	if state.CLIWorkspace == "" && state.WorkspaceKeyPrefix == "" {
		return nil
	}
	return b.address(arg, prefix, state.KeyPrefix())
}

// address checks a part of the state's address. It never offers a registry entry that would take another's state.
func (b s3Block) address(arg argument, stated, registered string) diag.List {
	if stated == registered {
		return nil
	}
	if owner := b.ownerOfStatedAddress(); owner != nil && owner.Name != b.workspace.Name {
		return arg.refuse(b.useInstead(arg, registered), "%s %.200q leads to the state of %s", arg.name, stated, owner.Name)
	}
	return b.differs(arg, arg.name, stated, registered)
}

func (b s3Block) ownerOfStatedAddress() *registry.Workspace {
	state := b.workspace.State
	parts := map[string]*string{"bucket": &state.Bucket, "key": &state.Key, "workspace_key_prefix": &state.WorkspaceKeyPrefix}
	for _, arg := range b.arguments {
		if part := parts[arg.name]; part != nil {
			text, _ := arg.text()
			*part = cmp.Or(text, *part)
		}
	}
	return b.reg.StateOwner(state.Bucket, state.ObjectKey())
}

func (b s3Block) region(arg argument, region string) diag.List {
	if region == b.workspace.State.Region {
		return nil
	}
	return b.differs(arg, "region", region, b.workspace.State.Region)
}

func (b s3Block) lockTable(arg argument, table string) diag.List {
	if table == b.workspace.State.DynamoDBTable {
		return nil
	}
	return b.differs(arg, "dynamodb_table", table, b.workspace.State.DynamoDBTable)
}

func (b s3Block) kmsKey(arg argument, key string) diag.List {
	registered := b.workspace.State.KMSKey
	if registered == registry.NoKMSKey {
		return b.differs(arg, "kms_key", key, "")
	}
	if b.keyARN(key) == b.keyARN(registered) {
		return nil
	}
	return b.differs(arg, "kms_key", key, registered)
}

// keyARN spells a key out as S3 would: an id or an alias is looked up in the bucket's region and the writer's account.
func (b s3Block) keyARN(key string) string {
	role := strings.Split(string(b.workspace.StateRole(registry.Apply)), ":")
	if strings.HasPrefix(key, "arn:") || len(role) < 5 {
		return key
	}
	if !strings.HasPrefix(key, "alias/") {
		key = "key/" + key
	}
	partition, account := role[1], role[4]
	return strings.Join([]string{"arn", partition, "kms", b.workspace.State.Region, account, key}, ":")
}

func (b s3Block) differs(arg argument, field, stated, registered string) diag.List {
	problem := diag.Errorf(arg.at, "%s %.200q is not the registry's", arg.name, stated).WithFix("%s", b.useInstead(arg, registered))
	if isPlain(stated) {
		problem.Fix += " If the code is right, change the registry:"
		problem.Snippet = b.snippet("state:", fmt.Sprintf("  %s: %q", field, stated))
	}
	return diag.List{problem}
}

func (b s3Block) useInstead(arg argument, registered string) string {
	if registered == "" {
		return fmt.Sprintf("The registry gives %s none. Leave %s out.", b.workspace.Name, arg.name)
	}
	return fmt.Sprintf("The registry gives %s %q. Use that, or leave %s out.", b.workspace.Name, registered, arg.name)
}

// isPlain reports whether a value from the code is fit to be offered for the registry, which fills in braces.
func isPlain(value string) bool {
	return value != "" && len(value) <= 200 && !strings.ContainsFunc(value, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune("{}`*", r)
	})
}

// snippet puts lines under the workspace's entry.
func (b s3Block) snippet(lines ...string) string {
	return fmt.Sprintf("workspaces:\n  %s:\n    %s\n", b.workspace.Name, strings.Join(lines, "\n    "))
}
