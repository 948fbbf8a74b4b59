// Package ai asks a language model to review a change. Its answer can add findings, and do nothing else.
package ai

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Request is one workspace's change.
type Request struct {
	Model     *registry.Model
	AWS       aws.Config
	Workspace *registry.Workspace
	Diff      string
	Plan      string
	Summary   change.Summary
	Secrets   *change.Redactor
}

// Review gives the model's findings. An error means that the review could not run.
func Review(context.Context, Request) (diag.List, error) {
	return nil, errors.New("no model can be called yet")
}
