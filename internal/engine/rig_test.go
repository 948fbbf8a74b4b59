package engine

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

// commit maps names in the workspace's folder to contents.
type commit map[string]string

// rig is a real engine, and S3 and STS on loopback.
type rig struct {
	*testing.T
	binary    release.Binary
	workspace *registry.Workspace
	env       map[string]string
	// writes maps each path that was written to its KMS key.
	writes      sync.Map
	refuseState atomic.Bool
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func bothEngines(t *testing.T, test func(*rig)) {
	t.Parallel()
	for _, engine := range []registry.Engine{registry.Terraform, registry.OpenTofu} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			test(newRig(t, engine))
		})
	}
}

const kmsKey = "arn:aws:kms:us-east-1:111111111111:key/1234abcd-12ab-44cd-86ef-1234567890ab"

func newRig(t *testing.T, engine registry.Engine) *rig {
	testenv.Tool(t, release.ProgramName(engine))
	r := &rig{T: t, binary: must(release.Find(t.Context(), release.Request{Engine: engine})), workspace: &registry.Workspace{
		Name: "app", Dir: "envs/app",
		State: registry.State{Bucket: "states", Key: "app.tfstate", Region: "us-east-1", KMSKey: kmsKey},
	}}
	store := s3mem.New()
	check(store.CreateBucket("states"))
	s3 := gofakes3.New(store).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case request.URL.Path == "/":
			_, _ = io.WriteString(w, `<GetCallerIdentityResponse><GetCallerIdentityResult><Arn>arn:aws:iam::111111111111:user/test</Arn>`+
				`<Account>111111111111</Account></GetCallerIdentityResult></GetCallerIdentityResponse>`)
			return
		case request.Method != http.MethodPut:
		case r.refuseState.Load() && strings.HasSuffix(request.URL.Path, ".tfstate"):
			w.WriteHeader(http.StatusForbidden)
			return
		default:
			r.writes.Store(request.URL.Path, request.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"))
		}
		s3.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.env = map[string]string{"AWS_ENDPOINT_URL": server.URL, "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
	return r
}

func writeFiles(dir string, files commit) {
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

func (r *rig) open(files commit) (*Session, error) {
	root := r.TempDir()
	writeFiles(filepath.Join(CodeDir(root), r.workspace.Dir), files)
	return Open(r.Context(), Options{Binary: r.binary, Workspace: r.workspace, Root: root, Env: r.env})
}

func (r *rig) plan(files commit) *Session {
	s := must(r.open(files))
	check(s.Init(r.Context()))
	check(s.Plan(r.Context()))
	return s
}

func (r *rig) show(s *Session) (string, change.Reading) {
	shown := must(s.Show(r.Context()))
	return shown.Text, must(change.Read(shown.JSON))
}

// offline is a rig for tests that start no engine.
func offline(t *testing.T) *rig {
	return &rig{T: t, binary: release.Binary{Version: "1.11.0"}, workspace: &registry.Workspace{Name: "app", Dir: "."}}
}

func exported(t *testing.T) *Session {
	s := must(offline(t).open(commit{"main.tf": "", "data.txt": "one", layout.LockFile: "old"}))
	check(s.SnapshotFiles())
	return s
}
