package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	systemFolders = strings.Fields("/usr /bin /sbin /lib /lib32 /lib64 /nix/store")
	// systemSettings are patterns in /etc, which also holds a machine's keys and passwords.
	systemSettings = strings.Fields(`alternatives ld.so.* ld-musl-* passwd group localtime timezone os-release debian_version
		resolv.conf hosts host.conf nsswitch.conf gai.conf services protocols mime.types
		ssl/certs ssl/*.cnf ssl/cert.pem ssl/ca-bundle.pem pki/tls/certs pki/tls/*.cnf pki/tls/cert.pem pki/ca-trust
		ca-certificates crypto-policies gnutls gitconfig gitattributes ssh/ssh_config ssh/ssh_config.d ssh/ssh_known_hosts
		python3* perl java-* terminfo`)
	// programFolders have what their programs need beside them, under the names in installed. The whole parent would
	// be too much: ~/.cargo and ~/.local/share hold credentials.
	programFolders = []string{"bin", "sbin", "shims"}
	installed      = strings.Fields(`lib lib64 libexec ssl/cacert.pem ssl/cert.pem ssl/openssl.cnf pyvenv.cfg etc/gitconfig
		share/git-core share/terminfo share/zoneinfo version versions installs plugins pyenv.d`)
	// jobVariables name the job's own files and folders.
	jobVariables = strings.Fields(`RUNNER_TEMP RUNNER_WORKSPACE GITHUB_WORKSPACE GITHUB_EVENT_PATH
		GITHUB_OUTPUT GITHUB_ENV GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY`)
)

// Tools lists what programs need to read: the system, the folders on PATH and what they link to, and the extra
// paths. It leaves out the job's own files, whatever covers them.
func Tools(extra ...string) []string {
	t := toolList{seen: map[string]bool{}}
	for _, name := range jobVariables {
		t.job = append(t.job, resolve(os.Getenv(name))...)
	}
	t.private = slices.Concat(t.job, resolve(os.Getenv("HOME"), os.TempDir(), "/proc", "/sys", "/dev", "/run", "/etc"))
	// A self-hosted runner keeps its credentials beside its work folder.
	if work := filepath.Dir(os.Getenv("RUNNER_TEMP")); filepath.Base(work) == "_work" {
		t.private = append(t.private, resolve(filepath.Dir(work))...)
	}
	t.add(systemFolders...)
	for _, pattern := range systemSettings {
		matches, _ := filepath.Glob("/etc/" + pattern)
		t.add(matches...)
	}
	t.add(extra...)
	for _, folder := range resolve(filepath.SplitList(os.Getenv("PATH"))...) {
		// The system's own links are many, and lead to system folders.
		if folder != "/usr/bin" && folder != "/usr/sbin" {
			t.addPathFolder(folder)
		}
	}
	return t.paths
}

type toolList struct {
	paths []string
	// No path may be, or cover, one of private. Inside one of job, PATH gives programs and nothing else.
	private, job []string
	seen         map[string]bool
}

// resolve follows links, and drops what is relative or missing.
func resolve(paths ...string) (found []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
			found = append(found, target)
		}
	}
	return found
}

func covers(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

func insideAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return covers(folder, path) })
}

func (t *toolList) coversPrivate(path string) bool {
	return slices.ContainsFunc(t.private, func(private string) bool { return covers(path, private) })
}

// add lists each path. Landlock cannot make exceptions, so a folder with something private is listed part by part.
func (t *toolList) add(paths ...string) {
	for _, path := range resolve(paths...) {
		switch {
		case insideAny(t.paths, path), slices.Contains(t.private, path):
		case !t.coversPrivate(path):
			t.paths = append(t.paths, path)
		default:
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				if entry.Type() != fs.ModeSymlink {
					t.add(filepath.Join(path, entry.Name()))
				}
			}
		}
	}
}

func (t *toolList) addPathFolder(folder string) {
	entries, _ := os.ReadDir(folder)
	whole := t.addInstallation(folder)
	for _, entry := range entries {
		if whole && entry.Type() != fs.ModeSymlink {
			continue
		}
		for _, program := range resolve(filepath.Join(folder, entry.Name())) {
			if info, err := os.Stat(program); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
				t.addInstallation(filepath.Dir(program))
				t.add(program)
			}
		}
	}
}

// addInstallation lists a folder of programs and their libraries, unless that would give away more than tools.
func (t *toolList) addInstallation(folder string) bool {
	if t.coversPrivate(folder) || insideAny(t.job, folder) {
		return false
	}
	if t.seen[folder] {
		return true
	}
	t.seen[folder] = true
	t.add(folder)
	if prefix := filepath.Dir(folder); slices.Contains(programFolders, filepath.Base(folder)) && !t.coversPrivate(prefix) {
		for _, name := range installed {
			t.add(filepath.Join(prefix, name))
		}
	}
	return true
}
