package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/testenv"
)

var releaseArchive = sync.OnceValues(func() ([]byte, error) {
	var archive bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	if err != nil {
		return nil, err
	}
	files := tar.NewWriter(zipped)
	for _, step := range []func() error{func() error { return files.AddFS(os.DirFS(filepath.Dir(rpp))) }, files.Close, zipped.Close} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return archive.Bytes(), nil
})

// serveRelease serves an archive of the rpp under test.
func serveRelease(t *testing.T) (url, checksum string) {
	t.Helper()
	archive, err := releaseArchive()
	check(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) }))
	t.Cleanup(server.Close)
	return server.URL + "/rpp.tar.gz", fmt.Sprintf("%x", sha256.Sum256(archive))
}

func folderOf(t *testing.T, name, content string, mode fs.FileMode) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, fstest.MapFS{name: {Data: []byte(content), Mode: mode}}))
	return dir
}

// initCentral runs `rpp init` on the base's registry, with the lab's installation and a release.
func initCentral(t *testing.T, url, checksum string) string {
	t.Helper()
	return initCentralWith(t, "repo: acme/rpp", url, checksum)
}

func initCentralWith(t *testing.T, settings, url, checksum string) string {
	t.Helper()
	registry := fmt.Sprintf("%spipeline: {%s, owner_id: %d, account: %q, region: %s, bucket: %s, release: {url: %q, sha256: %q}}\n",
		parse(t, "testdata/base.txtar", base).Files.Folder("central")[0].Data, settings, githubsim.OwnerID, lab.Account, lab.Region, lab.RecordsBucket, url, checksum)
	dir := t.TempDir()
	output, err := exec.Command(rpp, "init", dir, "--registry", filepath.Join(folderOf(t, "given.yaml", registry, 0), "given.yaml")).CombinedOutput()
	if err != nil {
		t.Fatalf("rpp init: %v\n%s", err, output)
	}
	return dir
}

var ownAction = regexp.MustCompile(`uses: \$/(actions/\w+)\n`)

// withActionsByName copies a central repository, with `uses: $/actions/NAME` as `uses: acme/rpp/actions/NAME@main` in
// its workflows. The pinned act, actionlint and zizmor lack `$/`. Nothing else is rewritten for them.
func withActionsByName(t *testing.T, central string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(central)))
	for _, path := range workflowsIn(t, dir) {
		content, err := os.ReadFile(path)
		check(t, err)
		check(t, os.WriteFile(path, ownAction.ReplaceAll(content, []byte("uses: acme/rpp/${1}@main\n")), 0o600))
	}
	return dir
}

func workflowsIn(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, ".github/workflows/*.yml"))
	check(t, err)
	return paths
}

// teamRepository holds the caller workflow alone.
func teamRepository(t *testing.T, central string) string {
	t.Helper()
	caller, err := os.ReadFile(filepath.Join(central, "caller/rpp.yml"))
	check(t, err)
	return folderOf(t, ".github/workflows/rpp.yml", string(caller), 0)
}

// gitWarning is what act says at every turn in a folder that has no commit.
var gitWarning = regexp.MustCompile(`(?m)^.*(inside a git repository|unable to get git).*\n`)

// actRun is one workflow run under act, whose steps run on this machine.
type actRun struct {
	central, repository, event string
	payload                    []byte
	env, args                  []string
}

func (a actRun) run(t *testing.T) (log string, err error) {
	t.Helper()
	home := folderOf(t, "event.json", string(a.payload), 0)
	// No step may change this machine, so the only sudo within reach does nothing but tell.
	guard := folderOf(t, "sudo", "#!/bin/sh\necho 'a step called sudo'\nexit 1\n", 0o755)
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "act"), a.event, "-e", filepath.Join(home, "event.json"),
		"-P", "ubuntu-24.04=-self-hosted", "--no-cache-server", "--action-offline-mode", "--container-daemon-socket", "-",
		"--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1",
		"--local-repository", "acme/rpp@main="+withActionsByName(t, a.central))
	cmd.Args = append(cmd.Args, a.args...)
	for _, pair := range a.env {
		if !strings.HasPrefix(pair, "PATH=") {
			cmd.Args = append(cmd.Args, "--env", pair)
		}
	}
	// act hands its whole environment to the steps. The proxy is nowhere, so whatever is not on loopback fails.
	cmd.Dir, cmd.Env = a.repository, []string{
		"PATH=" + guard + ":" + os.Getenv("PATH"), "HOME=" + home, "ACT_DISABLE_VERSION_CHECK=1",
		"AWS_EC2_METADATA_DISABLED=true", "HTTPS_PROXY=http://127.0.0.1:0",
	}
	output, err := cmd.CombinedOutput()
	if log = gitWarning.ReplaceAllString(string(output), ""); strings.Contains(log, "a step called sudo") {
		t.Errorf("a step tried to change a runner that is not GitHub's:\n%s", log)
	}
	return log, err
}

// underAct plays a step, and runs the caller workflow for each of its events.
func (r rig) underAct(central, step string, args ...string) (log string, err error) {
	r.t.Helper()
	r.do("hold", step)
	err = r.HandOver(r.t.Context(), r.t.TempDir(), func(run lab.OutsideRun) error {
		bearers := map[lab.JobKind]string{}
		for kind, grant := range run.Grants {
			bearers[kind] = grant.IDRequestToken
		}
		byJob, err := json.Marshal(bearers)
		check(r.t, err)
		// act has one GITHUB_TOKEN for the run, so it gets report's, which may do the most.
		// It works a variable out for each job, which so gets its own OIDC claims.
		ownLog, err := actRun{
			central: central, repository: teamRepository(r.t, central), event: run.Event.Name, payload: run.Event.Payload(),
			args: append([]string{"-a", run.Event.Actor, "-s", "GITHUB_TOKEN=" + run.Grants[lab.Report].Token}, args...),
			env: append(run.Env, "ACTIONS_ID_TOKEN_REQUEST_URL="+run.Grants[lab.Route].IDRequestURL,
				fmt.Sprintf("ACTIONS_ID_TOKEN_REQUEST_TOKEN=${{ fromJSON('%s')[github.job] }}", byJob)),
		}.run(r.t)
		log += ownLog
		return err
	})
	return log, err
}
