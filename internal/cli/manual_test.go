package cli

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "write docs/commands.md again")

const commandsHead = `<!-- Made from the commands' help, by go test ./internal/cli -update. -->
# Commands

These run in a terminal. [Pull requests](pull-requests.md#commands) has those that are comments, and [the lab](lab.md) has ` + "`rpp-lab`" + `.

The exit status is 0 on success or warnings alone, 1 on a failure, and 2 on wrong usage. ` + "`--registry`" + ` takes a YAML file, or a folder of them.
AWS credentials are found as the AWS CLI finds them. ` + "`rpp completion SHELL`" + ` prints a completion script, and ` + "`rpp job`" + ` is for the workflows.
`

func describe(page *strings.Builder, cmd *cobra.Command) {
	for _, inner := range cmd.Commands() {
		describe(page, inner)
	}
	if cmd.HasSubCommands() {
		return
	}
	usage, flags := strings.TrimSuffix(cmd.UseLine(), " [flags]"), ""
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value, about := pflag.UnquoteUsage(f)
		switch {
		case f.Name == "format":
			usage += " [--format " + value + "]"
		case f.Name == "registry" && strings.HasSuffix(about, "(required)"):
			usage += " --registry PATH"
		default:
			if f.Value.Type() == "string" && f.DefValue != "" {
				about += " (default: " + f.DefValue + ")"
			}
			flags += fmt.Sprintf("- `%s`: %s\n", strings.TrimSpace("--"+f.Name+" "+value), about)
		}
	})
	fmt.Fprintf(page, "\n## %s\n\n```text\n%s\n```\n\n%s\n", cmd.CommandPath(), usage, cmp.Or(cmd.Long, cmd.Short+"."))
	if flags != "" {
		page.WriteString("\n" + flags)
	}
}

func TestTheManualHasEachCommandsHelp(t *testing.T) {
	const name = "../../docs/commands.md"
	var page strings.Builder
	page.WriteString(commandsHead)
	root := rootCommand(io.Discard, io.Discard)
	for _, group := range root.Groups() {
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describe(&page, cmd)
			}
		}
	}
	if *update {
		if err := os.WriteFile(name, []byte(page.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(name); string(have) != page.String() {
		t.Errorf("%s is not the commands' help (%v); run with -update", name, err)
	}
}
