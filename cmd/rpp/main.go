// Command rpp plans and applies Terraform from pull requests.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/rpp-project/rpp/internal/cli"
	"github.com/rpp-project/rpp/internal/sandbox"
)

func main() {
	if err := sandbox.HideMemory(); err != nil {
		fmt.Fprintln(os.Stderr, "rpp cannot hide its memory from other processes:", err)
		os.Exit(1)
	}
	// Most runs are short and small. Memory that is never touched costs nothing, and puts off the first collections.
	ballast := make([]byte, 32<<20)
	status := cli.Main(os.Args[1:], os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
