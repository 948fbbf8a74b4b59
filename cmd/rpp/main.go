// Command rpp plans and applies Terraform from pull requests.
package main

import (
	"os"

	"github.com/rpp-project/rpp/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
