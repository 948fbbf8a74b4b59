package iam

import (
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

var throughS3 = Tests{"kms:ViaService": {"s3.*.amazonaws.com"}}

// StatePolicy narrows a role of state.roles, which keeps many teams' states, to this workspace's and to nothing else.
func StatePolicy(reg *registry.Registry, ws *registry.Workspace, phase registry.Phase) (string, error) {
	s, err := newSession(reg, ws, phase)
	if err != nil {
		return "", err
	}
	own := stateOf(ws)
	s.readable = []object{own}
	keyUses, tableUses, items := []Action{Decrypt}, []Action{getItem}, []string{own.item() + digestEnding}
	if phase == registry.Apply {
		keyUses, tableUses, items = append(keyUses, GenerateDataKey), append(tableUses, putItem, deleteItem), append(items, own.item())
	}
	statements := slices.Concat(
		[]Statement{s.reading()}, s.writing([]Resource{s.partition.Objects(own.bucket)}, phase == registry.Apply),
		allow("", []Resource{AnyResource}, Condition{"StringLike": throughS3}, keyUses...),
		deny("", []Resource{AnyResource}, nil, AssumeRole),
	)
	if table := ws.State.DynamoDBTable; table != "" {
		statements = append(statements, allow("", []Resource{Resource(fmt.Sprintf("arn:%s:dynamodb:*:*:table/%s", s.partition, table))},
			Condition{"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": items}}, tableUses...)...)
	}
	return NewPolicy(statements...).JSON()
}

// FirstStatePolicy narrows a plan role to one act: writing the workspace's state where there is none.
func FirstStatePolicy(reg *registry.Registry, ws *registry.Workspace) (string, error) {
	s, err := newSession(reg, ws, registry.Plan)
	if err != nil {
		return "", err
	}
	return NewPolicy(slices.Concat(
		allow("", []Resource{s.partition.Object(ws.State.Bucket, ws.State.ObjectKey())}, ifAbsent, PutObject),
		allow("", []Resource{AnyResource}, Condition{"StringLike": throughS3}, GenerateDataKey),
	)...).JSON()
}
