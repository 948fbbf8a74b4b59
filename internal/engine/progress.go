package engine

import (
	"context"
	"io"
	"regexp"
)

type progressKey struct{}

// WithProgress has init and plan report each step of their work, while they run under the context.
func WithProgress(ctx context.Context, report func(step string)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// steps matches the start of each line that tells of progress. The rest, such as an id, may be a secret that is not
// known for one until the plan has been read. Every line of a plan's own text that holds a value is indented.
var steps = map[string]*regexp.Regexp{
	"init": regexp.MustCompile(`^(?:- Installing \S+ v\S+|- \S+ in \S+)`),
	"plan": regexp.MustCompile(`^[\pL_][\pL\pN_.-]*(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\][\pL\pN_.-]*)*: (?:Refreshing state|Reading|Still reading|Preparing import|Opening)\.\.\.`),
}

// progressOf takes a command's standard output.
func progressOf(ctx context.Context, command string) io.Writer {
	report, wanted := ctx.Value(progressKey{}).(func(string))
	if !wanted || steps[command] == nil {
		return nil
	}
	return lineWriter(func(line []byte) {
		if step := steps[command].Find(line); step != nil {
			report(string(step))
		}
	})
}
