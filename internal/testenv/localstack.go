package testenv

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/testenv/moto"
)

// LocalStack starts the open-source LocalStack on loopback, under the supervisor that its container runs, and gives
// its URL. It ends with the test.
func LocalStack(t testing.TB) string {
	t.Helper()
	home, address := t.TempDir(), freeAddress(t)
	log, err := os.Create(filepath.Join(home, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	// Its PATH is home, with rm alone, so it finds neither docker nor ping.
	if err := os.Symlink(Tool(t, "rm"), filepath.Join(home, "rm")); err != nil {
		t.Fatal(err)
	}
	// Port 0 would not do, since Python's HTTP client takes it for port 80.
	deadEnd := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(deadEnd.Close)
	cmd := exec.CommandContext(t.Context(), Installed(t, "localstack/bin/localstack-supervisor"))
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = localStackSettings(home, address, deadEnd.URL), home, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	printed := func() string {
		text, _ := os.ReadFile(log.Name())
		return string(text)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait() // It is killed, so its status says nothing.
		if t.Failed() {
			t.Logf("LocalStack printed:\n%s", printed())
		}
	})
	for deadline := time.Now().Add(3 * time.Minute); !strings.Contains(printed(), "\nReady.\n"); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("LocalStack did not start")
		}
	}
	return "http://" + address
}

func freeAddress(t testing.TB) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// localStackSettings is the whole environment. It turns off all that would call out, or listen beyond loopback.
func localStackSettings(home, address, deadEnd string) []string {
	return append(moto.Proxy(deadEnd),
		"OUTBOUND_HTTP_PROXY="+deadEnd, "OUTBOUND_HTTPS_PROXY="+deadEnd,
		"PATH="+home, "HOME="+home, "TMPDIR="+home, "FILESYSTEM_ROOT="+home,
		// The default server, Twisted, listens on every interface whatever the address.
		"GATEWAY_SERVER=hypercorn", "GATEWAY_LISTEN="+address, "LOCALSTACK_HOST="+address, "DNS_ADDRESS=0",
		"DISABLE_EVENTS=1", "ANALYTICS_API="+deadEnd, "SKIP_SSL_CERT_DOWNLOAD=1", "AWS_EC2_METADATA_DISABLED=true",
		// A call that it lacks makes it fetch a catalogue of services from here.
		"API_ENDPOINT="+deadEnd,
		// Its S3 looks up a name, and has no setting against that. So the C library asks no name server.
		"RES_OPTIONS=attempts:0",
		// If it takes this machine for its container, it pings the bridge and writes to /var/lib.
		"OVERRIDE_IN_DOCKER=0", "DOCKER_BRIDGE_IP=127.0.0.1", "DOCKER_CMD=/bin/false", "DOCKER_HOST="+deadEnd,
		// Others, such as DynamoDB, Kinesis and Lambda, download a program on first use.
		"SERVICES=ec2,iam,s3,s3control,sqs,ssm,sts",
	)
}

// LocalStackStandIn answers the control calls as the open-source LocalStack does: it has no reset, its health report
// keeps what is put there, and a restart, which takes a moment, forgets that. Other calls go to aws.
func LocalStackStandIn(aws http.Handler) *httptest.Server {
	var (
		mutex    sync.Mutex
		health   = map[string]map[string]bool{}
		stopping bool
	)
	return httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !strings.HasPrefix(request.URL.Path, "/_localstack/") {
			aws.ServeHTTP(w, request)
			return
		}
		mutex.Lock()
		defer mutex.Unlock()
		switch request.Method + " " + request.URL.Path {
		case "GET /_localstack/health":
			_ = json.NewEncoder(w).Encode(health)
			if stopping {
				health, stopping = map[string]map[string]bool{}, false
			}
		case "PUT /_localstack/health":
			var values map[string]bool
			_ = json.NewDecoder(request.Body).Decode(&values)
			for path, value := range values {
				group, name, _ := strings.Cut(path, ":")
				if health[group] == nil {
					health[group] = map[string]bool{}
				}
				health[group][name] = value
			}
		case "POST /_localstack/health":
			var order struct{ Action string }
			_ = json.NewDecoder(request.Body).Decode(&order)
			stopping = order.Action == "restart"
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
}
