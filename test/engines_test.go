package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

var versionFile = map[string]string{"terraform": ".terraform-version", "opentofu": ".opentofu-version"}[engine]

func versionOnPath(t *testing.T) string {
	return regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(outputOf(t, ".", testenv.Tool(t, engineProgram), "version", "-json"))
}

// emptyMirror has no release. It gives the registry's lines that name it, and the paths that it was asked for.
func emptyMirror(t *testing.T) (pipeline string, asked func() string) {
	var mu sync.Mutex
	var paths []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		paths = append(paths, r.URL.Path)
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("pipeline: {mirror: {%s: %q}}\n", engine, server.URL), func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(paths, " ")
	}
}

// Run this with an older engine first on PATH to try that one.
func TestTheVersionFilesEngineLocksInDynamoDB(t *testing.T) {
	t.Parallel()
	moto := testenv.Moto(t)
	table := dynamodb.NewFromConfig(aws.Config{Region: "us-east-1", BaseEndpoint: &moto, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")})
	_, err := table.CreateTable(t.Context(), &dynamodb.CreateTableInput{
		TableName: new("locks"), BillingMode: types.BillingModePayPerRequest,
		KeySchema:            []types.KeySchemaElement{{AttributeName: new("LockID"), KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: new("LockID"), AttributeType: types.ScalarAttributeTypeS}},
	})
	check(t, err)
	mirror, _ := emptyMirror(t)
	version := versionOnPath(t)
	r := start(t, registryWith("state: {dynamodb_table: locks}")+mirror+"-- repo/"+versionFile+" --\nv"+version+"\n",
		lab.Options{Upstream: moto, Env: testenv.MotoProxy(moto)})
	r.do("open app-dev queue", "expect status 1 rpp/plan success", approveStep)

	lock := map[string]types.AttributeValue{"LockID": &types.AttributeValueMemberS{Value: "acme-tfstate/app.tfstate"}}
	_, err = table.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: new("locks"), Item: map[string]types.AttributeValue{
		"LockID": lock["LockID"], "Info": &types.AttributeValueMemberS{Value: `{"ID":"by-hand","Who":"app-ops@laptop"}`},
	}})
	check(t, err)
	r.do(applyStep, "expect state app")
	contains(t, "the apply's log", r.job("apply app").Log, "app-ops@laptop")
	_, err = table.DeleteItem(t.Context(), &dynamodb.DeleteItemInput{TableName: new("locks"), Key: lock})
	check(t, err)

	r.do(planStep, applyStep, "expect status 1 rpp/apply success", "expect state app terraform_data.queue")
	state, err := r.State("app")
	check(t, err)
	contains(t, "the state", strings.ReplaceAll(string(state.Body), " ", ""), `"terraform_version":"`+version)
}

func TestAPlanSaysWhatIsWrongWithTheVersionFile(t *testing.T) {
	t.Parallel()
	mirror, asked := emptyMirror(t)
	start(t, registryWith("approvals: 1")+mirror+"-- old/app/"+versionFile+" --\n1.9.1\n", lab.Options{}).do(
		"open app-dev old", "expect status 1 rpp/plan failure", "expect says 1 app/"+versionFile+":1", "expect says 1 dynamodb_table", "! expect assumed app-plan")
	if asked() != "" {
		t.Errorf("the mirror was asked for %s", asked())
	}
}

func TestAnApplyTakesNoNewerEngineThanItsPlan(t *testing.T) {
	t.Parallel()
	version, first := versionOnPath(t), t.TempDir()
	mirror, asked := emptyMirror(t)
	r := start(t, registryWith(`engine_version: ">= 1.5"`)+mirror, lab.Options{Env: []string{"PATH=" + first + ":" + os.Getenv("PATH")}})
	r.do("open app-dev queue", approveStep)

	newer := filepath.Join(first, engineProgram)
	check(t, os.WriteFile(newer, []byte("#!/bin/sh\necho '{\"terraform_version\":\"1.39.0\"}'\n"), 0o700))
	r.do(applyStep, "! expect assumed app-apply", "expect state app", "expect says 1 'could not be installed'")
	contains(t, "the requests to the mirror", asked(), version+"/")

	check(t, os.Remove(newer))
	r.do(applyStep, "expect state app terraform_data.queue")
}

func TestTheLabsMotoHasTheLockTable(t *testing.T) {
	t.Parallel()
	r := start(t, registryWith("state: {dynamodb_table: locks}"), lab.Options{Moto: testenv.Tool(t, "moto_server")})
	r.do("open app-dev queue", approveStep, applyStep, "expect state app terraform_data.queue")
}
