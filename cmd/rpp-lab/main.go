// Command rpp-lab runs rpp on this machine, against stand-ins for GitHub and AWS.
package main

import (
	"os"

	"github.com/rpp-project/rpp/internal/lab/labcli"
)

func main() {
	os.Exit(labcli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
