package release

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

// mirror serves version 1.11.2 of one engine on loopback, signed by a key of its own.
type mirror struct {
	*httptest.Server
	site    site
	archive *fstest.MapFile
}

func newSigner() (signer *openpgp.Entity, publicKey string) {
	signer = must(openpgp.NewEntity("releases", "", "releases@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA}))
	var key bytes.Buffer
	armoured := must(armor.Encode(&key, openpgp.PublicKeyType, nil))
	check(signer.Serialize(armoured))
	check(armoured.Close())
	return signer, key.String()
}

func newMirror(t *testing.T, engine registry.Engine) mirror {
	signer, key := newSigner()
	var signature bytes.Buffer
	files := fstest.MapFS{}
	server := httptest.NewServer(http.FileServerFS(files))
	t.Cleanup(server.Close)
	m := mirror{Server: server, archive: &fstest.MapFile{Data: packProgram(engine)}}
	stem := ProgramName(engine) + "_1.11.2_"
	folder, name, signed := "terraform/1.11.2/", stem+runtime.GOOS+"_"+runtime.GOARCH, "SHA256SUMS.sig"
	if engine == registry.OpenTofu {
		folder, name, signed = "v1.11.2/", name+".tar.gz", "SHA256SUMS.gpgsig"
		files["api.json"] = &fstest.MapFile{Data: []byte(`{"versions":[{"id":"1.12.0"},{"id":"1.11.2"},{"id":"1.11.1"}]}`)}
		tofu := newTofuSite(server.URL)
		tofu.publicKey = key
		m.site = tofu
	} else {
		name += ".zip"
		release := fmt.Sprintf(`{"name":"terraform","version":"1.11.2","shasums":%q,"shasums_signature":%q,"builds":[{"os":%q,"arch":%q,"filename":%q,"url":%q}]}`,
			stem+"SHA256SUMS", stem+signed, runtime.GOOS, runtime.GOARCH, name, "/"+folder+name)
		files[folder+"index.json"] = &fstest.MapFile{Data: []byte(release)}
		files["terraform/index.json"] = &fstest.MapFile{Data: []byte(`{"versions":{"1.11.2":` + release + `}}`)}
		m.site = terraformSite{mirror: server.URL, publicKey: key}
	}
	sums := fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(m.archive.Data), name)
	check(openpgp.DetachSign(&signature, signer, bytes.NewReader(sums), nil))
	files[folder+name] = m.archive
	files[folder+stem+"SHA256SUMS"] = &fstest.MapFile{Data: sums}
	files[folder+stem+signed] = &fstest.MapFile{Data: signature.Bytes()}
	return m
}

func packProgram(engine registry.Engine) []byte {
	var archive bytes.Buffer
	program := fstest.MapFS{ProgramName(engine): {Data: []byte("program")}}
	if engine == registry.Terraform {
		zipped := zip.NewWriter(&archive)
		check(zipped.AddFS(program))
		check(zipped.Close())
		return archive.Bytes()
	}
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	check(entries.AddFS(program))
	check(entries.Close())
	check(zipped.Close())
	return archive.Bytes()
}

func TestInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, engine := range []registry.Engine{registry.Terraform, registry.OpenTofu} {
		m := newMirror(t, engine)
		want := Request{Engine: engine, Version: "~> 1.11.0", CacheDir: t.TempDir(), Mirror: registry.Mirror{Terraform: m.URL, OpenTofu: m.URL}}
		_, err := Find(t.Context(), want)
		wantError(t, err, "signature made by unknown entity")

		m.archive.Data = append(m.archive.Data, 0)
		_, err = find(t.Context(), want, m.site)
		wantError(t, err, "checksum")
		if left := must(filepath.Glob(want.CacheDir + "/*/*/*")); len(left) > 0 {
			t.Errorf("refused downloads left %q", left)
		}

		m.archive.Data = m.archive.Data[:len(m.archive.Data)-1]
		binary := must(find(t.Context(), want, m.site))
		if binary.Version != "1.11.2" || string(must(os.ReadFile(binary.Path))) != "program" {
			t.Errorf("got %+v", binary)
		}
		m.Close()
		if want.Version = "1.11.2"; must(Find(t.Context(), want)) != binary {
			t.Error("the cached engine was not used")
		}
		for version, message := range map[string]string{"": "no engine", "1.4.7": "too old", "newest": "not a version"} {
			want.Version = version
			_, err := Find(t.Context(), want)
			wantError(t, err, message)
		}
	}
}

func TestInstallTerragrunt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	signer, key := newSigner()
	entry := "terragrunt_" + runtime.GOOS + "_" + runtime.GOARCH
	archive := &fstest.MapFile{Data: testenv.TarGz(t, entry, "program")}
	sums := fmt.Appendf(nil, "%x  %s.tar.gz\n", sha256.Sum256(archive.Data), entry)
	var signature bytes.Buffer
	check(openpgp.DetachSign(&signature, signer, bytes.NewReader(sums), nil))
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"v1.0.6/" + entry + ".tar.gz": archive, "v1.0.6/SHA256SUMS": {Data: sums}, "v1.0.6/SHA256SUMS.gpgsig": {Data: signature.Bytes()},
	}))
	defer server.Close()
	site, cache := terragruntSite{server.URL, key}, t.TempDir()
	for version, message := range map[string]string{"": "no Terragrunt", "0.99.1": "too old", "1.0.6": "signature made by unknown entity"} {
		_, err := FindTerragrunt(t.Context(), version, registry.Mirror{Terragrunt: server.URL}, cache)
		wantError(t, err, message)
	}
	archive.Data = append(archive.Data, 0)
	_, err := findTerragrunt(t.Context(), "1.0.6", site, cache)
	wantError(t, err, "checksum")
	archive.Data = archive.Data[:len(archive.Data)-1]
	if found := must(findTerragrunt(t.Context(), "1.0.6", site, cache)); string(must(os.ReadFile(found.Path))) != "program" {
		t.Errorf("got %+v", found)
	}
}

func TestTheEngineOnPathIsUsedIfItFits(t *testing.T) {
	for _, engine := range []registry.Engine{registry.Terraform, registry.OpenTofu} {
		testenv.Tool(t, ProgramName(engine))
		installed := must(Find(t.Context(), Request{Engine: engine}))
		m := newMirror(t, engine)
		want := Request{Engine: engine, Version: ">= 1.5", CacheDir: t.TempDir()}
		if got := must(find(t.Context(), want, m.site)); got != installed {
			t.Errorf("got %+v", got)
		}
		want.Version = "< 1.0"
		_, err := find(t.Context(), want, m.site)
		wantError(t, err, "no release fits")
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

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}
