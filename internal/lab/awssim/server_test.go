package awssim

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab/clock"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

func startForTest(t *testing.T) *Server {
	s := Start(Config{Account: "999999999999", Clock: &clock.Clock{}, Traffic: &traffic.Log{}, Converse: func(http.ResponseWriter, *http.Request) {}})
	t.Cleanup(s.Close)
	return s
}

// post gives the answer's body.
func (s *Server) post(t *testing.T, caller *Session, service traffic.Service, path, body string) string {
	request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+caller.AccessKeyID+"/20260101/us-east-1/"+string(service)+"/aws4_request")
	s.serve(answer, request)
	return answer.Body.String()
}

func TestATagCannotHoldAComma(t *testing.T) {
	s := startForTest(t)
	for service, body := range map[traffic.Service]string{
		iam:         "Action=TagRole&Tags.member.1.Key=By&Tags.member.1.Value=NAME",
		ecs:         `{"tags":[{"key":"By","value":"NAME"}]}`,
		logs:        `{"tags":{"By":"NAME"}}`,
		traffic.SSM: `{"Value":"a,b","Tags":[{"Key":"By","Value":"NAME"}]}`,
	} {
		for name, refused := range map[string]bool{"app,pr1@dev": true, "app.pr1@dev": false} {
			if got := s.post(t, s.admin, service, "/", strings.Replace(body, "NAME", name, 1)); strings.Contains(got, "ValidationError") != refused {
				t.Errorf("%s answered %s with %s", service, name, got)
			}
		}
	}
}

func TestAModelNeedsItsGrantAndASubscription(t *testing.T) {
	const profile, model = "arn:aws:bedrock:us-east-1:999999999999:application-inference-profile/a1", "arn:aws:bedrock:us-east-1::foundation-model/a1"
	s := startForTest(t)
	job := &Session{Role: "entry", Credentials: Credentials{AccessKeyID: "job"}}
	s.keys[job.AccessKeyID] = job
	grant := func(resources ...string) {
		s.roles = map[string]Role{job.Role: {Policy: Policy{{Effect: Allow, Action: Values{InvokeModel}, Resource: resources}}}}
	}
	call := func(caller *Session, refusal string) {
		t.Helper()
		if got := s.post(t, caller, bedrock, "/model/"+profile+"/converse", "{}"); !strings.Contains(got, refusal) || (got == "") != (refusal == "") {
			t.Errorf("got %q, want %q", got, refusal)
		}
	}
	grant(profile)
	call(job, model)
	grant(profile, model)
	call(job, "")
	s.RequireSubscription()
	call(job, subscribe)
	call(s.admin, "")
	call(job, "")
}
