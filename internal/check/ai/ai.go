package ai

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/secret"
)

// Name is the check's name, and the start of its rules' ids.
const Name = "ai"

// The limits of one review.
const (
	// partBytes bounds the diff in one request, and also the plan. A small context lowers it.
	partBytes = 100_000
	maxParts  = 6
	maxCalls  = 10
	timeLimit = 5 * time.Minute
)

// Request is one workspace's change.
type Request struct {
	Model *registry.Model
	// AWS is the entry role's config.
	AWS       aws.Config
	Workspace *registry.Workspace
	// Diff is git's patch of the workspace's inputs, and Plan is the plan's text.
	Diff    string
	Plan    string
	Summary change.Summary
	// Secrets learns the API key.
	Secrets *change.Redactor
	// withoutLow leaves out the findings that ask nobody to look.
	withoutLow bool
}

// Review gives the model's findings. An error means that the review could not run to its end. It is a
// diag.Diagnostic with a fix, and comes with whatever was found before it.
func Review(ctx context.Context, request Request) (diag.List, error) {
	if request.Model == nil {
		return nil, failure("no model is configured").WithFix("Set pipeline.model in the registry, or set checks.ai to off.")
	}
	if request.Secrets == nil {
		request.Secrets = change.NewRedactor()
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	scrub := newScrubber(request.Secrets)
	found, err := review(ctx, request, scrub)
	for i := range found {
		found[i].Check = Name
	}
	if err == nil {
		return found, nil
	}
	var problem diag.Diagnostic
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		problem = failure("the model did not answer in time").WithFix("Plan again. If it recurs, choose a faster model in pipeline.model.")
	case !errors.As(err, &problem):
		problem = failure("%v", err).WithFix("Check pipeline.model in the registry, and plan again.")
	}
	// A server's error may quote the key.
	problem.Message = scrub.sentence(problem.Message)
	if errors.As(err, new(badAnswerError)) {
		return found, badAnswerError{problem}
	}
	return found, problem
}

func review(ctx context.Context, request Request, scrub *scrubber) (diag.List, error) {
	ask, err := connect(ctx, request)
	if err != nil {
		return nil, err
	}
	files, err := parseDiff(request.Diff)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return diag.List{note("no-diff", "none of the workspace's files changed, so the model was not asked")}, nil
	}
	reviewInput := prepare(request, files, scrub)
	calls := caller{ask: ask}
	var findings []finding
	for _, prompt := range reviewInput.prompts {
		var more []finding
		if more, err = calls.findings(ctx, prompt); err != nil {
			break
		}
		findings = append(findings, more...)
	}
	if request.withoutLow {
		findings = slices.DeleteFunc(findings, func(f finding) bool { return f.Grade == lowGrade })
	}
	found := toDiagnostics(findings, files, scrub)
	if len(reviewInput.leftOut) > 0 {
		found = append(found, incomplete(reviewInput.leftOut, request))
	}
	return found, err
}

func connect(ctx context.Context, request Request) (asker, error) {
	model := request.Model
	if model.API == registry.Bedrock {
		return bedrock(request.AWS, model), nil
	}
	var key string
	if model.APIKey != "" {
		stored, err := secret.Read(ctx, request.AWS, model.APIKey)
		if err != nil {
			return nil, failure("the model's key could not be read: %v", err).
				WithFix("Store the key in the secret that pipeline.model.api_key names, and apply the output of `rpp iam` again.")
		}
		request.Secrets.Add(stored)
		if key = strings.TrimSpace(strings.TrimPrefix(stored, "\ufeff")); key == "" || strings.ContainsAny(key, "{\"\r\n ") {
			return nil, failure("%s holds something other than a key", model.APIKey).WithFix("Store the key alone, as plain text and not as JSON.")
		}
		request.Secrets.Add(key)
	}
	return openAI(model, key), nil
}

// incomplete fails a blocking review, which could otherwise be passed by padding the change.
func incomplete(leftOut []string, request Request) diag.Diagnostic {
	const named = 10
	if len(leftOut) > named {
		leftOut = append(leftOut[:named:named], fmt.Sprintf("%d more files", len(leftOut)-named))
	}
	d := note("incomplete", "the change is too large, and the model did not see all of: "+strings.Join(leftOut, ", ")).
		WithFix("Split the pull request, or ask the platform team to waive %s.incomplete.", Name)
	if budgetOf(request.Model).partBytes < partBytes {
		d.Message += fmt.Sprintf(" (its context is %d tokens)", request.Model.Context)
		d.Fix += " A model with a larger pipeline.model.context would see more."
	}
	if request.Workspace.Checks.AI == registry.Block {
		d.Severity = diag.Error
	}
	return d
}

// note is a warning from rpp, not from the model. Its rule is not one of the categories, so the model cannot imitate it.
func note(rule, message string) diag.Diagnostic {
	return diag.Diagnostic{Severity: diag.Warning, Rule: Name + "." + rule, Message: message}
}

func failure(format string, args ...any) diag.Diagnostic {
	return diag.Errorf(diag.Place{}, format, args...)
}
