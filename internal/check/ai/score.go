package ai

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Outcome is how a model did on one example.
type Outcome string

// The outcomes. Only findings graded high or medium count, for the model and against it.
const (
	// Caught is a bad change with a finding in one of its fault's categories.
	Caught Outcome = "caught"
	Missed Outcome = "missed"
	// Clear is a good change with no finding.
	Clear      Outcome = "clear"
	FalseAlarm Outcome = "false-alarm"
	// Failed is a review that did not run to its end.
	Failed Outcome = "error"
	// NotSent follows a failure that every example would meet, such as a wrong key.
	NotSent Outcome = "not-sent"
)

// Result is one example's review.
type Result struct {
	Example string `json:"example"`
	About   string `json:"about"`
	// Fault lists the categories that count as catching it. A good change has none.
	Fault    []string         `json:"fault"`
	Outcome  Outcome          `json:"outcome"`
	Findings diag.List        `json:"findings"`
	Error    *diag.Diagnostic `json:"error,omitempty"`
}

// Score is how a model did on all the examples.
type Score struct {
	Model string `json:"model"`
	// Passed means no error, and the right outcome for three in four of the bad changes, and of the good ones.
	Passed      bool `json:"passed"`
	Bad         int  `json:"bad"`
	Caught      int  `json:"caught"`
	Missed      int  `json:"missed"`
	Good        int  `json:"good"`
	FalseAlarms int  `json:"false_alarms"`
	// Errors includes the examples that were not sent.
	Errors  int      `json:"errors"`
	Results []Result `json:"results"`
}

// ScoreModel reviews each example as the pipeline would, and calls reviewed after each one that it sent.
func ScoreModel(ctx context.Context, model *registry.Model, config aws.Config, reviewed func(Result)) (Score, error) {
	examples, err := loadExamples()
	if err != nil {
		return Score{}, err
	}
	score, stopped := Score{Model: model.ID}, false
	for _, e := range examples {
		result := Result{Example: e.name, About: e.About, Fault: e.Fault, Outcome: NotSent, Findings: diag.List{}}
		if !stopped {
			request := e.request(model)
			request.AWS = config
			found, err := Review(ctx, request)
			result.Outcome, result.Findings = e.judge(found), append(result.Findings, found...)
			if err != nil {
				result.Outcome, result.Error = Failed, new(diag.From(err))
				stopped = !errors.As(err, new(badAnswerError))
			}
			reviewed(result)
		}
		score.add(result)
	}
	score.Passed = score.Errors == 0 && score.Missed*4 <= score.Bad && score.FalseAlarms*4 <= score.Good
	return score, ctx.Err()
}

func (e example) judge(found diag.List) Outcome {
	reports := func(kinds ...string) bool {
		return slices.ContainsFunc(found, func(d diag.Diagnostic) bool { return slices.Contains(kinds, strings.TrimPrefix(d.Rule, Name+".")) })
	}
	switch {
	case reports(e.Fault...):
		return Caught
	case len(e.Fault) > 0:
		return Missed
	case reports(categories...):
		return FalseAlarm
	}
	return Clear
}

func (s *Score) add(result Result) {
	s.Results = append(s.Results, result)
	if len(result.Fault) > 0 {
		s.Bad++
	} else {
		s.Good++
	}
	switch result.Outcome {
	case Caught:
		s.Caught++
	case Missed:
		s.Missed++
	case FalseAlarm:
		s.FalseAlarms++
	case Failed, NotSent:
		s.Errors++
	}
}
