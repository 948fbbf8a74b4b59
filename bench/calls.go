package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

const (
	appliedAtOnce = 500
	manyPushes    = 100
)

// withInstantEngine plays in a lab whose Terraform answers at once, since only rpp's calls are counted.
func (b *bench) withInstantEngine(ctx context.Context, files lab.Files, count func(*lab.Lab) error) error {
	dir, err := os.MkdirTemp("", "rpp-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if _, err := measure(command(ctx, ".", "go", "build", "-o", filepath.Join(dir, "terraform"), "./test/testdata/instant")); err != nil {
		return err
	}
	l, err := lab.Start(ctx, files, lab.Options{RPP: b.rpp, Env: []string{"PATH=" + dir + ":" + os.Getenv("PATH")}})
	if err != nil {
		return err
	}
	defer func() { _ = l.Close() }()
	return count(l)
}

// oneFolder has workspaces of one team that share their code, and changes to it in the folders change-1 and on.
func oneFolder(workspaces, changes int) (files lab.Files) {
	add := func(name, text string) { files = append(files, githubsim.File{Path: name, Data: []byte(text)}) }
	var text strings.Builder
	text.WriteString("version: 1\nteams:\n  app: {members: [dev, lead]}\nworkspaces:\n")
	for i := range workspaces {
		fmt.Fprintf(&text, "  service-%d:\n    repo: acme/infra\n    dir: app\n    team: app\n"+
			"    state: {bucket: acme-tfstate, key: service-%[1]d.tfstate, region: us-east-1, kms_key: alias/app}\n"+
			"    roles: {plan: \"arn:aws:iam::111111111111:role/app-plan\", apply: \"arn:aws:iam::111111111111:role/app-apply\"}\n", i)
	}
	add("central/registry.yaml", text.String())
	add("repo/app/backend.tf", "terraform {\n  backend \"s3\" {}\n}\n")
	for change := 1; change <= changes; change++ {
		add(fmt.Sprintf("change-%d/app/main.tf", change), queues(fmt.Sprint("change_", change), 1))
	}
	return files
}

func lastCalls(l *lab.Lab, service traffic.Service) (count int) {
	for _, call := range l.LastStep().Calls {
		if call.Service == service {
			count++
		}
	}
	return count
}

// githubCalls counts a command's calls, in a second pull request: each lock then has an earlier holder to ask about.
func (b *bench) githubCalls(ctx context.Context) error {
	return b.withInstantEngine(ctx, oneFolder(appliedAtOnce, 2), func(l *lab.Lab) error {
		for pr := 1; pr <= 2; pr++ {
			// The plans and applies of both are more than one hour's work.
			l.GitHub.SetRateLimit(1000, time.Hour)
			if err := play(ctx, l, fmt.Sprint("open dev change-", pr), fmt.Sprintf("review lead %d approve", pr)); err != nil {
				return err
			}
			l.GitHub.SetRateLimit(1000, time.Hour)
			if err := play(ctx, l, fmt.Sprintf("comment dev %d 'rpp apply'", pr)); err != nil {
				return err
			}
			calls, jobs := lastCalls(l, traffic.GitHub), len(l.LastStep().Jobs)
			if err := play(ctx, l, fmt.Sprintf("expect status %d rpp/apply success", pr), fmt.Sprintf("merge %d by dev squash", pr)); err != nil {
				return err
			}
			if pr == 2 {
				fmt.Printf("%d workspaces applied by one command, in %d jobs\n", appliedAtOnce, jobs)
				b.figure("calls to GitHub", float64(calls), 800, "")
			}
		}
		return nil
	})
}

// s3Calls counts the calls of a push's run, and of the apply after it, whose approval is the first push's.
func (b *bench) s3Calls(ctx context.Context) error {
	var pushed, applied []float64
	for _, pushes := range []int{2, manyPushes} {
		files := oneFolder(1, 1)
		for push := range pushes {
			files = append(files, githubsim.File{Path: fmt.Sprintf("push-%d/notes.txt", push), Data: fmt.Append(nil, push)})
		}
		if err := b.withInstantEngine(ctx, files, func(l *lab.Lab) error {
			l.GitHub.SetRateLimit(100*manyPushes, time.Hour)
			steps := []string{"open dev change-1", "review lead 1 approve"}
			for push := range pushes {
				steps = append(steps, fmt.Sprint("push dev 1 push-", push))
			}
			if err := play(ctx, l, steps...); err != nil {
				return err
			}
			pushed = append(pushed, float64(lastCalls(l, traffic.S3)))
			if err := play(ctx, l, "comment dev 1 'rpp apply'"); err != nil {
				return err
			}
			applied = append(applied, float64(lastCalls(l, traffic.S3)))
			return play(ctx, l, "expect status 1 rpp/apply success")
		}); err != nil {
			return err
		}
	}
	fmt.Printf("Calls to S3 after %d pushes, against those after 2\n", manyPushes)
	b.figure("a push's jobs", pushed[1], pushed[0], "")
	b.figure("an apply's jobs", applied[1], applied[0], "")
	return nil
}
