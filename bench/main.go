// Command bench measures rpp against the tools that it builds on, in the same run. docs/performance.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
)

// bench is one run of the benchmarks.
type bench struct {
	rpp string
	// cache keeps the generated repositories between runs.
	cache string
	// missed is set when a figure is over its limit.
	missed bool
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	var own repository
	rpp := flag.String("rpp", "bin/rpp", "the binary to measure")
	flag.StringVar(&own.dir, "dir", "", "measure the reading of the code in this git `checkout`, and nothing else")
	flag.StringVar(&own.registry, "registry", "", "its registry")
	flag.StringVar(&own.name, "repo", "acme/infra", "its name in the registry")
	flag.StringVar(&own.base, "base", "main", "the base of the change")
	flag.StringVar(&own.head, "head", "module", "the head of the change")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	b := &bench{cache: filepath.Join(cache, "rpp", "bench")}
	if b.rpp, err = filepath.Abs(*rpp); err != nil {
		return err
	}
	if own.dir != "" {
		if own.registry, err = filepath.Abs(own.registry); err == nil {
			err = b.wholeRepository(ctx, own)
		}
	} else {
		err = b.runParts(ctx, flag.Args())
	}
	if err == nil && b.missed {
		return fmt.Errorf("a figure is over its limit")
	}
	return err
}

// runParts runs the named benchmarks, or all of them.
func (b *bench) runParts(ctx context.Context, names []string) error {
	type part struct {
		name string
		run  func(context.Context) error
	}
	parts := []part{
		{"affected", b.affectedAtScale}, {"intricate", b.intricateCode}, {"fetch", b.fetchAgainstClone}, {"plan", b.planAgainstBare},
		{"units", b.unitsAtScale}, {"unit-plan", b.planAgainstTerragrunt},
		{"jobs", b.ownTime}, {"monorepo", b.ownTimeInMonorepo}, {"large", b.largePlan}, {"status", b.statusAtScale},
		{"github", b.githubCalls}, {"s3", b.s3Calls}, {"audit", b.auditAtScale},
	}
	for _, name := range names {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return fmt.Errorf("there is no benchmark %q", name)
		}
	}
	for _, p := range parts {
		if len(names) > 0 && !slices.Contains(names, p.name) {
			continue
		}
		if err := p.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// figure prints a measurement beside its limit.
func (b *bench) figure(what string, value, limit float64, unit string) {
	verdict := "ok"
	if value > limit {
		verdict, b.missed = "OVER", true
	}
	fmt.Printf("  %-44s %8.2f %-5s limit %g, %s\n", what, value, unit, limit, verdict)
}
