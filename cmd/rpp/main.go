// Command rpp plans and applies Terraform from pull requests.
package main

import (
	"fmt"
	"os"

	"github.com/rpp-project/rpp/internal/cli"
	"github.com/rpp-project/rpp/internal/sandbox"
)

func main() {
	if err := sandbox.HideMemory(); err != nil {
		fmt.Fprintln(os.Stderr, "rpp cannot hide its memory from other processes:", err)
		os.Exit(1)
	}
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
