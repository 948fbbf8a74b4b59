package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/awsclient"
	"github.com/rpp-project/rpp/internal/check/ai"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/registry"
)

// scoreModel is `rpp check --only ai --examples`.
func (o checkOptions) scoreModel(cmd *cobra.Command) error {
	model, config, problems := o.openModel(cmd)
	if problems.HasErrors() {
		return printDiagnostics(cmd, o.format, problems, "")
	}
	out := cmd.OutOrStdout()
	score, err := ai.ScoreModel(cmd.Context(), model, config, func(result ai.Result) {
		if o.format == formatText {
			printExample(out, result)
		}
	})
	if err != nil {
		return err
	}
	if o.format == formatText {
		printScore(out, score)
	} else if err := printJSON(out, score); err != nil {
		return err
	}
	if !score.Passed {
		return errReported
	}
	return nil
}

// openModel reads the user's AWS settings only for a model that needs them.
func (o checkOptions) openModel(cmd *cobra.Command) (*registry.Model, aws.Config, diag.List) {
	reg, problems := registry.Load(o.registry)
	if problems.HasErrors() {
		return nil, aws.Config{}, problems
	}
	if reg.Pipeline == nil || reg.Pipeline.Model == nil {
		return nil, aws.Config{}, diag.List{diag.Errorf(diag.Place{File: o.registry}, "the registry names no model").WithFix("Set pipeline.model.")}
	}
	model := reg.Pipeline.Model
	if model.API != registry.Bedrock && model.APIKey == "" {
		return model, aws.Config{}, nil
	}
	config, _, err := awsclient.SignIn(cmd.Context(), reg.Pipeline.Region, "")
	if err != nil {
		problems = diag.List{diag.From(err)}
	}
	return model, config, problems
}

func printExample(out io.Writer, result ai.Result) {
	fmt.Fprintf(out, "%-12s %s: %s\n", result.Outcome, result.Example, result.About)
	if result.Outcome == ai.Caught || result.Outcome == ai.Clear {
		return
	}
	details := result.Findings
	if result.Error != nil {
		details = append(slices.Clip(details), *result.Error)
	}
	for line := range strings.Lines(details.String()) {
		fmt.Fprint(out, "    ", line)
	}
}

func printScore(out io.Writer, score ai.Score) {
	if slices.ContainsFunc(score.Results, func(r ai.Result) bool { return r.Outcome == ai.NotSent }) {
		fmt.Fprintln(out, "The other examples were not sent, and count as errors.")
	}
	fmt.Fprintf(out, "\n%s caught %d of %d bad changes and missed %d, with %s on %d good ones, and %s.\n", score.Model,
		score.Caught, score.Bad, score.Missed, plaintext.Count(score.FalseAlarms, "false alarm"), score.Good, plaintext.Count(score.Errors, "error"))
	if score.Passed {
		fmt.Fprintln(out, "It passes. The examples are small, plain and model-labelled, so let it advise before it blocks.")
	} else {
		fmt.Fprintln(out, "It does not pass. That takes no error, and the right answer on three in four of each kind.")
	}
}
