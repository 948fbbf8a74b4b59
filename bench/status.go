package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/clock"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/status"
)

const (
	// comparisonsEach is the length of a workspace's history.
	comparisonsEach = 5
	statusRounds    = 3
)

// statusAtScale times `rpp status` for workspaces that each have every record. The lab's S3 shares the processors.
func (b *bench) statusAtScale(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "rpp-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	calls := new(traffic.Log)
	server := awssim.Start(awssim.Config{Account: lab.Account, Clock: new(clock.Clock), Traffic: calls})
	defer server.Close()
	path := filepath.Join(dir, "registry.yaml")
	if err := fillRecords(ctx, server, path); err != nil {
		return err
	}
	filled, admin := len(calls.Calls()), server.Admin()
	results, err := inTurn(statusRounds, func() (sample, error) {
		var out bytes.Buffer
		cmd := command(ctx, dir, b.rpp, "status", "--registry", path, "--state", string(progress.Current), "--format", "json")
		cmd.Stdout, cmd.Env = &out, []string{
			"HOME=" + dir, "AWS_ENDPOINT_URL=" + server.URL(), "AWS_EC2_METADATA_DISABLED=true",
			"AWS_ACCESS_KEY_ID=" + admin.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + admin.SecretAccessKey,
		}
		taken, err := measure(cmd)
		var report status.Report
		if err == nil && (json.Unmarshal(out.Bytes(), &report) != nil || len(report.Workspaces) != registeredWorkspaces) {
			err = fmt.Errorf("rpp status found %d current workspaces, of %d", len(report.Workspaces), registeredWorkspaces)
		}
		return taken, err
	})
	if err != nil {
		return err
	}
	fmt.Printf("rpp status on %d workspaces, in %.0f MB\n", registeredWorkspaces, results[0].megabytes)
	b.figure("time", results[0].wall.Seconds(), 5, "s")
	b.figure("requests for each workspace", float64(len(calls.Calls())-filled)/(statusRounds+1)/registeredWorkspaces, 4, "")
	return nil
}

// fillRecords writes a registry to the path, and a history for each of its workspaces to the bucket.
func fillRecords(ctx context.Context, server *awssim.Server, path string) error {
	text := registryOf(registeredWorkspaces, registeredWorkspaces/20) +
		fmt.Sprintf("pipeline: {repo: acme/rpp, owner_id: 1, account: %q, region: %s, bucket: %s}\n", lab.Account, lab.Region, lab.RecordsBucket)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	reg, found := registry.Load(path)
	if found.HasErrors() {
		return fmt.Errorf("the registry is not valid:\n%s", found)
	}
	if err := server.CreateBucket(lab.RecordsBucket); err != nil {
		return err
	}
	store := records.Open(aws.Config{
		Region: lab.Region, BaseEndpoint: new(server.URL()),
		Credentials: credentials.NewStaticCredentialsProvider(server.Admin().AccessKeyID, server.Admin().SecretAccessKey, ""),
	}, lab.RecordsBucket)
	var writes errgroup.Group
	writes.SetLimit(records.Parallel)
	for _, workspace := range reg.All() {
		writes.Go(func() error { return writeHistory(ctx, store.Repo(workspace.Repo), workspace) })
	}
	return writes.Wait()
}

// writeHistory records an apply, and comparisons of which only the newest finds it current.
func writeHistory(ctx context.Context, repo *records.Repo, workspace *registry.Workspace) error {
	live := records.Live{
		Attempt: "1", Outcome: records.Applied, Workspace: workspace.Name, PullRequest: 1, Commit: gate.Commit(strings.Repeat("a", 40)),
		Terms: gate.TermsOf(workspace), Person: "dev", Approvers: []registry.Login{"lead"}, Time: time.Now(),
	}
	if _, err := repo.SwapLive(ctx, workspace.State, records.StoredLive{}, live); err != nil {
		return err
	}
	comparison := records.Comparison{Workspace: workspace.Name, Time: live.Time, Live: live.Version(), State: progress.Current, Matched: records.Code{Terms: live.Terms}}
	for range comparisonsEach {
		if err := repo.SaveComparison(ctx, workspace.State, comparison); err != nil {
			return err
		}
		comparison.Time, comparison.State = comparison.Time.Add(-time.Hour), progress.Drifted
	}
	_, err := repo.SwapLock(ctx, workspace.Name, records.LockVersion{}, records.Lock{PullRequest: live.PullRequest})
	return err
}
