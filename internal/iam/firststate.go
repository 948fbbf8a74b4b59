package iam

import (
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// FirstStatePolicy narrows a plan role to one act: writing the workspace's state where there is none.
func FirstStatePolicy(reg *registry.Registry, ws *registry.Workspace) (string, error) {
	s, err := newSession(reg, ws, registry.Plan)
	if err != nil {
		return "", err
	}
	return NewPolicy(slices.Concat(
		allow("", []Resource{s.partition.Object(ws.State.Bucket, ws.State.ObjectKey())}, ifAbsent, PutObject),
		allow("", []Resource{AnyResource}, Condition{"StringLike": {"kms:ViaService": {"s3.*.amazonaws.com"}}}, GenerateDataKey),
	)...).JSON()
}
