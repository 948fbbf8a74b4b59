package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/scaffold"
)

// format is the value of --format.
type format string

const (
	formatText format = "text"
	formatJSON format = "json"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return strings.Join(c.allowed, "|") }

func (c choice[T]) Set(word string) error {
	word = strings.ToLower(word)
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = T(word)
	return nil
}

// choices is a flag that takes several of a few words, with commas between them.
type choices[T ~string] struct {
	choice[T]
	values *[]T
}

func (c choices[T]) Set(words string) error {
	for word := range strings.SplitSeq(words, ",") {
		if err := c.choice.Set(strings.TrimSpace(word)); err != nil {
			return err
		}
		if !slices.Contains(*c.values, *c.value) {
			*c.values = append(*c.values, *c.value)
		}
	}
	return nil
}

func newChoice[T ~string](value *T, allowed []T) choice[T] {
	flag := choice[T]{value: value}
	for _, word := range allowed {
		flag.allowed = append(flag.allowed, string(word))
	}
	return flag
}

func (c choice[T]) complete(cmd *cobra.Command, name string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp)))
}

func addChoiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...T) {
	flag := newChoice(value, allowed)
	cmd.Flags().Var(flag, name, usage)
	flag.complete(cmd, name)
}

func addChoicesFlag[T ~string](cmd *cobra.Command, values *[]T, name, usage string, allowed ...T) {
	flag := choices[T]{newChoice(new(T), allowed), values}
	cmd.Flags().Var(flag, name, usage)
	flag.complete(cmd, name)
}

func addFormatFlag(cmd *cobra.Command, value *format, more ...format) {
	*value = formatText
	addChoiceFlag(cmd, value, "format", "how to print the answer", append([]format{formatText, formatJSON}, more...)...)
}

// registryPath is the value of --registry.
type registryPath string

func (p *registryPath) String() string { return string(*p) }

func (p *registryPath) Type() string { return "path" }

// Set refuses a whole central repository, whose actions would each be read as a broken part of the registry.
func (p *registryPath) Set(path string) error {
	if inside, ok := scaffold.RegistryIn(path); ok && path != "" {
		return fmt.Errorf("that is the whole central repository, and its registry is %s", inside)
	}
	*p = registryPath(path)
	return nil
}

func addRegistryFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().Var((*registryPath)(path), "registry", "the registry: a YAML file, or a folder of them (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("registry"))
}

func printJSON[T any](out io.Writer, answer T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}

// printDiagnostics prints a command's findings, then allClear if none is an error. With an error, the command fails.
func printDiagnostics(cmd *cobra.Command, as format, found diag.List, allClear string) error {
	found = found.Sorted()
	out := cmd.OutOrStdout()
	if as == formatJSON {
		answer := struct {
			Diagnostics diag.List `json:"diagnostics"`
		}{found}
		if err := printJSON(out, answer); err != nil {
			return err
		}
	} else {
		fmt.Fprint(out, found)
		if !found.HasErrors() {
			fmt.Fprintln(out, allClear)
		}
	}
	if found.HasErrors() {
		return errReported
	}
	return nil
}
