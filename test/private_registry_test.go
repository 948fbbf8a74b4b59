package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

const registryToken = "token-of-the-private-registry"

func zipOf(t *testing.T, files map[string]string) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range files {
		header := &zip.FileHeader{Name: name}
		header.SetMode(0o755)
		file, err := writer.CreateHeader(header)
		check(t, err)
		_, err = file.Write([]byte(content))
		check(t, err)
	}
	check(t, writer.Close())
	return archive.Bytes()
}

// servePrivateRegistry has the module acme/queue/aws and the provider acme/random. That is the real random provider,
// behind a script that fails if it can see a token. It is bash, since dash drops a variable with a port in its name.
func servePrivateRegistry(t *testing.T) (host, certificate string) {
	found, _ := filepath.Glob(filepath.Join(testenv.Installed(t, "plugins"), "registry.terraform.io/hashicorp/random/*/*/terraform-provider-*"))
	program, err := os.ReadFile(found[0])
	check(t, err)
	provider := zipOf(t, map[string]string{
		"real": string(program), "terraform-provider-random_v1.0.0": "#!/bin/bash\nenv | grep -q -e TF_TOKEN -e " + registryToken + " && exit 1\nexec \"${0%/*}/real\"\n",
	})
	sum := fmt.Sprintf("%x", sha256.Sum256(provider))
	signer, err := openpgp.NewEntity("acme", "", "", nil)
	check(t, err)
	var key, signature bytes.Buffer
	armoured, err := armor.Encode(&key, openpgp.PublicKeyType, nil)
	check(t, err)
	check(t, signer.Serialize(armoured))
	check(t, armoured.Close())
	check(t, openpgp.DetachSign(&signature, signer, strings.NewReader(sum+"  provider.zip\n"), nil))
	download, err := json.Marshal(map[string]any{
		"protocols": []string{"5.0"}, "os": runtime.GOOS, "arch": runtime.GOARCH, "filename": "provider.zip", "shasum": sum,
		"download_url": "/files/provider.zip", "shasums_url": "/files/sums", "shasums_signature_url": "/files/sums.sig",
		"signing_keys": map[string]any{"gpg_public_keys": []any{map[string]string{"key_id": signer.PrimaryKey.KeyIdString(), "ascii_armor": key.String()}}},
	})
	check(t, err)
	answers := map[string]string{
		"/.well-known/terraform.json":               `{"modules.v1": "/v1/modules/", "providers.v1": "/v1/providers/"}`,
		"/v1/modules/acme/queue/aws/versions":       `{"modules": [{"versions": [{"version": "1.0.0"}]}]}`,
		"/v1/modules/acme/queue/aws/1.0.0/download": `{"location": "/files/module.zip"}`,
		"/v1/providers/acme/random/versions":        fmt.Sprintf(`{"versions": [{"version": "1.0.0", "protocols": ["5.0"], "platforms": [{"os": %q, "arch": %q}]}]}`, runtime.GOOS, runtime.GOARCH),
		"/files/module.zip":                         string(zipOf(t, map[string]string{"main.tf": `resource "terraform_data" "queue" {}`})),
		"/files/provider.zip":                       string(provider), "/files/sums": sum + "  provider.zip\n", "/files/sums.sig": signature.String(),

		"/v1/providers/acme/random/1.0.0/download/" + runtime.GOOS + "/" + runtime.GOARCH: string(download),
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch answer, has := answers[r.URL.Path]; {
		case strings.HasPrefix(r.URL.Path, "/v1/") && r.Header.Get("Authorization") != "Bearer "+registryToken:
			http.Error(w, "no token", http.StatusUnauthorized)
		case !has:
			http.NotFound(w, r)
		default:
			w.Header().Set("Content-Type", "application/json")
			if strings.HasSuffix(r.URL.Path, "/download") {
				w.Header().Set("X-Terraform-Get", "/files/module.zip")
			}
			_, _ = w.Write([]byte(answer))
		}
	}))
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return strings.TrimPrefix(server.URL, "https://"), filepath.Join(folderOf(t, "authority.pem", string(authority), 0o600), "authority.pem")
}

func TestOnlyTheDownloadSeesARegistrysToken(t *testing.T) {
	t.Parallel()
	host, certificate := servePrivateRegistry(t)
	const secret = "arn:aws:secretsmanager:us-east-1:999999999999:secret:registry"
	r := start(t, registryWith(fmt.Sprintf(`registry_tokens: {%q: %q}, allow: {modules: ["%[1]s/acme"], providers: ["%[1]s/acme/random"]}`, host, secret))+fmt.Sprintf(`
-- call/app/call.tf --
terraform {
  required_providers {
    random = { source = "%s/acme/random" }
  }
}

module "private" {
  source  = "%[1]s/acme/queue/aws"
  version = "1.0.0"
}

resource "random_pet" "name" {}
`, host), lab.Options{Env: []string{"SSL_CERT_FILE=" + certificate}})
	r.do("open app-dev call", "expect status 1 rpp/plan failure", "expect says 1 'the token for "+host+" cannot be read'",
		"secret "+secret+" wrong", "comment app-dev 1 'rpp plan'", "expect status 1 rpp/plan failure", "expect says 1 401",
		"secret "+secret+" "+registryToken, "comment app-dev 1 'rpp plan'", "expect status 1 rpp/plan success",
		"review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect state app module.private.terraform_data.queue random_pet.name",
		"! expect printed "+registryToken)
	for _, call := range r.Traffic.Calls() {
		if call.Resource == secret && !strings.Contains(call.Caller, "RPPActionsRole") {
			t.Errorf("%s read the token", call.Caller)
		}
	}
}
