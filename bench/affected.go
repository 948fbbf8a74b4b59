package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/rpp-project/rpp/internal/affected"
)

// repository is a change to measure.
type repository struct {
	dir, registry, name, base, head string
	// want is the number of workspaces that it affects, and roots the number that it has. Zero is not known.
	want, roots int
}

func (b *bench) affectedAtScale(ctx context.Context) error {
	var results []comparison
	for _, workspaces := range []int{2_000, 20_000} {
		repo, err := b.monorepo(ctx, workspaces)
		if err != nil {
			return err
		}
		result, err := b.affected(ctx, repo)
		if err != nil {
			return err
		}
		if results = append(results, result); len(results) == 1 {
			b.figure("against git", result.ratio(), 5, "times")
			b.figure("memory", result.rpp.megabytes, 200, "MB")
		}
	}
	b.figure("against 2,000 workspaces", results[1].rpp.wall.Seconds()/results[0].rpp.wall.Seconds(), 12, "times")
	return nil
}

type comparison struct{ git, rpp sample }

func (c comparison) ratio() float64 { return c.rpp.wall.Seconds() / c.git.wall.Seconds() }

// affected compares `rpp affected` with git's reading of every blob.
func (b *bench) affected(ctx context.Context, repo repository) (comparison, error) {
	var answer affected.Result
	results, err := inTurn(7, func() (sample, error) {
		list, read := command(ctx, repo.dir, "git", "ls-tree", "-r", "--object-only", repo.head), command(ctx, repo.dir, "git", "cat-file", "--batch")
		var err error
		if read.Stdin, err = list.StdoutPipe(); err != nil {
			return sample{}, err
		}
		return measure(read, list)
	}, func() (sample, error) {
		var out bytes.Buffer
		cmd := command(ctx, repo.dir, b.rpp, "affected", "--registry", repo.registry, "--repo", repo.name, "--base", repo.base, "--head", repo.head, "--format", "json")
		cmd.Stdout = &out
		taken, err := measure(cmd)
		if err != nil {
			return taken, err
		}
		return taken, json.Unmarshal(out.Bytes(), &answer)
	})
	if err != nil {
		return comparison{}, err
	}
	if found := len(answer.Workspaces); repo.want != 0 && found != repo.want {
		return comparison{}, fmt.Errorf("rpp affected found %d workspaces in %s, and the change affects %d", found, repo.dir, repo.want)
	}
	result := comparison{git: results[0], rpp: results[1]}
	fmt.Printf("rpp affected on %s, %d affected: %.3f s and %.0f MB; git %.3f s; %.1f times\n", repo.dir, len(answer.Workspaces),
		result.rpp.wall.Seconds(), result.rpp.megabytes, result.git.wall.Seconds(), result.ratio())
	return result, nil
}
