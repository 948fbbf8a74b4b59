package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/rpp-project/rpp/internal/sandbox"
	"github.com/rpp-project/rpp/internal/version"
)

// build describes this binary.
type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	Sandbox  bool   `json:"sandbox"`
}

func versionCommand() *cobra.Command {
	var as format
	cmd := &cobra.Command{
		Use: "version", Short: "Print the release", Args: cobra.NoArgs,
		RunE: asFailure(func(cmd *cobra.Command, _ []string) error {
			this := build{Version: version.Number, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, Sandbox: sandbox.Confined}
			if as == formatJSON {
				return printJSON(cmd.OutOrStdout(), this)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "rpp %s (%s, %s)\n", this.Version, this.Platform, this.Go)
			if !this.Sandbox {
				fmt.Fprintln(cmd.OutOrStdout(), "Note:", sandbox.Unconfined)
			}
			return nil
		}),
	}
	addFormatFlag(cmd, &as)
	return cmd
}
