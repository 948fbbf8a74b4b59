package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// TestMain also plays the confined program, and rpp, for the tests that need more than a shell.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "connect":
		if err := connect(os.Args[1], must(strconv.Atoi(os.Args[2]))); err != nil {
			fmt.Print(err)
		}
	case "rpp":
		check(shell(os.Args[1]).Run(context.Background(), Call{Args: []string{"-c", daemon + "echo ready; sleep 20"}, Dir: os.Args[1], Stdout: os.Stdout}))
	default:
		m.Run()
	}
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

func shell(dir string) Spec {
	return Spec{Program: "/bin/sh", Env: map[string]string{"PATH": os.Getenv("PATH")}, Read: Tools(), Write: []string{dir}}
}

func run(ctx context.Context, spec Spec, args ...string) (string, error) {
	var out strings.Builder
	err := spec.Run(ctx, Call{Args: args, Dir: spec.Write[0], Stdout: &out, Stderr: &out})
	return out.String(), err
}

func write(name, content string, mode os.FileMode) string {
	check(os.MkdirAll(filepath.Dir(name), 0o755))
	check(os.WriteFile(name, []byte(content), mode))
	return name
}

func wantDenied(t *testing.T, spec Spec, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		out, err := run(t.Context(), spec, "-c", script)
		if err == nil || !strings.Contains(out, "denied") && !strings.Contains(out, "not permitted") && !strings.Contains(out, "cross-device") {
			t.Errorf("%s: got %v: %s", script, err, out)
		}
	}
}

func TestFiles(t *testing.T) {
	spec, outside, mirror := shell(t.TempDir()), write(t.TempDir()+"/token", "secret", 0o600), write(t.TempDir()+"/provider", "tool", 0o600)
	spec.Read = append(spec.Read, filepath.Dir(mirror))
	if out, err := run(t.Context(), spec, "-c", "mkdir a && cp "+mirror+" b && ln b a/c && cat a/c >/dev/stdout 2>/dev/null"); err != nil || out != "tool" {
		t.Errorf("got %v: %s", err, out)
	}
	wantDenied(t, spec, "cat "+outside, "ls "+filepath.Dir(outside), "echo >>"+outside, "ln -s "+outside+" soft; cat soft", "ln "+outside+" hard",
		"echo >"+mirror, "rm "+mirror, "touch "+mirror+"2", "ln "+mirror+" hard2", "cat /proc/self/environ")
}

func TestEnvironmentAndStatus(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "secret")
	spec := shell(t.TempDir())
	spec.Program, spec.Env = "/usr/bin/env", map[string]string{"TF_VAR_a": "two\nlines=\xff"}
	if out, err := run(t.Context(), spec); err != nil || out != "TF_VAR_a=two\nlines=\xff\n" {
		t.Errorf("got %v: %q", err, out)
	}
	for script, want := range map[string]int{"exit 3": 3, "kill -9 $$": 137} {
		_, err := run(t.Context(), shell(t.TempDir()), "-c", script)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != want {
			t.Errorf("%s: got %v", script, err)
		}
	}
}

func TestPathGivesToolsAndNothingOfTheJob(t *testing.T) {
	top := t.TempDir()
	home, temp, work := top+"/home", top+"/home/temp", top+"/home/work"
	var reads []string
	for _, name := range []string{home + "/.netrc", temp + "/rpp/git/config", work + "/bin/notes", top + "/output", home + "/.cargo/credentials"} {
		reads = append(reads, "cat "+write(name, "secret", 0o600))
	}
	write(home+"/.cargo/bin/one", "#!/bin/sh\necho one", 0o755)
	write(temp+"/two", "#!/bin/sh\necho two", 0o755)
	library := write(home+"/conda/lib/data", "three", 0o644)
	check(os.Symlink(write(home+"/conda/bin/three", "#!/bin/sh\ncat "+library, 0o755), home+"/.cargo/bin/three"))
	for name, value := range map[string]string{
		"HOME": home, "RUNNER_TEMP": temp, "GITHUB_WORKSPACE": work, "GITHUB_OUTPUT": top + "/output",
		"PATH": strings.Join([]string{"/usr/bin:/bin", top, home, temp, temp + "/rpp", work + "/bin", home + "/.cargo/bin"}, ":"),
	} {
		t.Setenv(name, value)
	}
	spec := shell(t.TempDir())
	if out, err := run(t.Context(), spec, "-c", "one; two; three"); err != nil || out != "one\ntwo\nthree" {
		t.Errorf("got %v: %s", err, out)
	}
	wantDenied(t, spec, reads...)
	spec.Read = Tools(top)
	wantDenied(t, spec, reads[1:4]...)
}

// daemon leaves a process in a session of its own, and notes its id and the supervisor's.
const daemon = `echo $PPID >supervisor; (setsid sh -c 'echo $$ >daemon; exec sleep 20' >/dev/null 2>&1 &); until test -s daemon; do sleep 0.01; done; `

func noted(dir, name string) int {
	return must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(dir, name)))))))
}

func alive(dir string) bool { return syscall.Kill(noted(dir, "daemon"), 0) == nil }

// whenReady runs a script, and calls do once the script has printed a line.
func whenReady(ctx context.Context, dir, script string, do func()) (string, error) {
	from, to := io.Pipe()
	rest := make(chan []byte)
	go func() {
		lines := bufio.NewReader(from)
		if _, err := lines.ReadString('\n'); err == nil {
			do()
		}
		rest <- must(io.ReadAll(lines))
	}()
	err := shell(dir).Run(ctx, Call{Args: []string{"-c", script}, Dir: dir, Stdout: to})
	check(to.Close())
	return string(<-rest), err
}

func TestNoProcessOutlivesTheProgram(t *testing.T) {
	dir := t.TempDir()
	if out, err := run(t.Context(), shell(dir), "-c", daemon); err != nil || alive(dir) {
		t.Errorf("got %v, daemon alive %v: %s", err, alive(dir), out)
	}
}

func TestNoProcessOutlivesTheSupervisor(t *testing.T) {
	dir := t.TempDir()
	_, err := whenReady(t.Context(), dir, daemon+"echo ready; sleep 20", func() { check(syscall.Kill(noted(dir, "supervisor"), syscall.SIGKILL)) })
	if err == nil || alive(dir) {
		t.Errorf("got %v, daemon alive %v", err, alive(dir))
	}
}

func TestNoProcessOutlivesRPP(t *testing.T) {
	dir := t.TempDir()
	rpp := exec.Command(must(os.Executable()), dir, "rpp")
	out := must(rpp.StdoutPipe())
	check(rpp.Start())
	must(bufio.NewReader(out).ReadString('\n'))
	check(rpp.Process.Kill())
	_ = rpp.Wait()
	for deadline := time.Now().Add(5 * time.Second); alive(dir); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the daemon lives on")
		}
	}
}

func TestOneInterrupt(t *testing.T) {
	dir := t.TempDir()
	const script = `echo $PPID >supervisor; trap 'echo interrupted' INT; echo ready; until test -e done; do sleep 0.01; done`
	out, err := whenReady(t.Context(), dir, script, func() {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGINT} {
			check(syscall.Kill(-noted(dir, "supervisor"), signal))
			time.Sleep(50 * time.Millisecond)
		}
		write(dir+"/done", "", 0o600)
	})
	if err != nil || out != "interrupted\n" {
		t.Errorf("got %v: %q", err, out)
	}
}

func TestNoSignalLeaves(t *testing.T) {
	if kernelABI() < abiScopes {
		t.Skip("this kernel cannot scope signals")
	}
	wantDenied(t, shell(t.TempDir()), "kill -0 $PPID", fmt.Sprint("kill -0 ", os.Getpid()))
}

func connect(how string, port int) error {
	kind, protocol, address := unix.SOCK_STREAM, 0, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
	switch how {
	case "udp":
		kind = unix.SOCK_DGRAM
	case "multipath":
		protocol = unix.IPPROTO_MPTCP
	case "io_uring":
		// With no parameters, a kernel that takes the call answers EFAULT.
		_, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, 0, 0)
		return errno
	}
	socket, err := unix.Socket(unix.AF_INET, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return err
	}
	if how == "fast-open" {
		return unix.Sendto(socket, []byte("a"), unix.MSG_FASTOPEN, address)
	}
	return unix.Connect(socket, address)
}

func TestNetwork(t *testing.T) {
	listen := func() uint16 {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		t.Cleanup(func() { check(listener.Close()) })
		return uint16(listener.Addr().(*net.TCPAddr).Port)
	}
	own, other := listen(), listen()
	const refused = "permission denied"
	for _, c := range []struct {
		network Network
		how     string
		port    uint16
		want    string
	}{
		{Network{}, "tcp", other, ""}, {OnlyPort(own), "tcp", own, ""}, {OnlyPort(own), "tcp", other, refused},
		{OnlyPort(own), "udp", other, refused}, {OnlyPort(own), "multipath", other, refused}, {OnlyPort(own), "fast-open", other, refused},
		{NoNetwork(), "tcp", own, refused}, {NoNetwork(), "udp", own, refused},
		{NoNetwork(), "io_uring", own, unix.ENOSYS.Error()}, {OnlyPort(own), "io_uring", own, unix.ENOSYS.Error()},
	} {
		spec := shell(t.TempDir())
		spec.Program, spec.Network = must(os.Executable()), c.network
		if out, err := run(t.Context(), spec, c.how, fmt.Sprint(c.port), "connect"); err != nil || out != c.want {
			t.Errorf("%+v: got %v: %q", c, err, out)
		}
	}
}

func TestOldKernelsAreRefused(t *testing.T) {
	if require(0, abiTruncate, "6.2") == nil || require(3, abiTCP, "6.7") == nil || require(4, abiTCP, "6.7") != nil {
		t.Error("wrong verdict")
	}
}

func BenchmarkStart(b *testing.B) {
	spec := Spec{Program: "/bin/true", Read: Tools()}
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			check(exec.Command(spec.Program).Run())
		}
	})
	b.Run("confined", func(b *testing.B) {
		for b.Loop() {
			check(spec.Run(b.Context(), Call{}))
		}
	})
}
