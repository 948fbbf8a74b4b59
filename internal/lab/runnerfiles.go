package lab

import (
	"fmt"
	"slices"
	"strings"
)

// parseOutputs reads GITHUB_OUTPUT as the runner does: NAME=VALUE or NAME<<END, whichever sign comes first.
func parseOutputs(text string) (map[string]string, error) {
	outputs := map[string]string{}
	for lines := strings.Split(text, "\n"); len(lines) > 0; {
		line := lines[0]
		lines = lines[1:]
		name, value, isPlain := strings.Cut(line, "=")
		blockName, delimiter, isBlock := strings.Cut(line, "<<")
		switch {
		case line == "":
		case isPlain && len(name) < len(blockName):
			outputs[name] = value
		case isBlock && delimiter != "" && slices.Contains(lines, delimiter):
			end := slices.Index(lines, delimiter)
			outputs[blockName], lines = strings.Join(lines[:end], "\n"), lines[end+1:]
		default:
			return nil, fmt.Errorf("GITHUB_OUTPUT has a line that the runner refuses: %q", line)
		}
	}
	return outputs, nil
}

// withoutMasks drops add-mask commands from a log, as the runner does. It masks nothing, so that a leak shows.
func withoutMasks(log string) string {
	var kept strings.Builder
	resume := ""
	for line := range strings.Lines(log) {
		command := strings.TrimSpace(line)
		token, stops := strings.CutPrefix(command, "::stop-commands::")
		switch {
		case resume != "":
			if strings.EqualFold(command, resume) {
				resume = ""
			}
		case stops:
			resume = "::" + token + "::"
		case strings.HasPrefix(command, "::add-mask::"):
			continue
		}
		kept.WriteString(line)
	}
	return kept.String()
}
