package awssim

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/rpp-project/rpp/internal/lab/traffic"
)

const (
	bedrock traffic.Service = "bedrock"
	// InvokeModel is the IAM action that Converse needs.
	InvokeModel = "bedrock:InvokeModel"
	subscribe   = "aws-marketplace:Subscribe"
)

var (
	conversePath = regexp.MustCompile(`^/model/(.+)/converse$`)
	signedRegion = regexp.MustCompile(`/([^/]*)/bedrock/aws4_request`)
	profileID    = regexp.MustCompile(`^(us|us-gov|eu|apac|au|ca|jp|global)\.`)
)

// ModelARN gives what IAM judges a call by, for the id of a model or of an inference profile.
func ModelARN(account, region, id string) string {
	switch {
	case strings.HasPrefix(id, "arn:"):
		return id
	case profileID.MatchString(id):
		return "arn:aws:bedrock:" + region + ":" + account + ":inference-profile/" + id
	}
	return "arn:aws:bedrock:" + region + "::foundation-model/" + id
}

// RequireSubscription makes the model another maker's, which the account has never called. The first caller that may
// subscribe does so for all.
func (s *Server) RequireSubscription() { s.unsubscribed.Store(true) }

func (s *Server) serveBedrock(w http.ResponseWriter, r *http.Request, caller *Session) *fault {
	id, region := conversePath.FindStringSubmatch(r.URL.Path), signedRegion.FindStringSubmatch(r.Header.Get("Authorization"))
	if r.Method != http.MethodPost || id == nil || region == nil {
		return unsupported(r.URL.Path)
	}
	arn := ModelARN(s.config.Account, region[1], id[1])
	needs := []access{{action: InvokeModel, resource: arn}}
	if _, profile, isProfile := strings.Cut(arn, "inference-profile/"); isProfile {
		// A profile needs a grant on its model too. An application profile's model is taken to have the profile's id.
		model := ModelARN(s.config.Account, region[1], profileID.ReplaceAllString(profile, ""))
		needs = append(needs, access{action: InvokeModel, resource: model, keys: map[string]string{KeyInferenceProfile: arn}})
	}
	if s.unsubscribed.Load() {
		needs = append(needs, access{action: subscribe, resource: "*"})
	}
	for _, a := range needs {
		if !s.may(caller, a) {
			return faultf(http.StatusForbidden, "AccessDeniedException", "%s", denied(caller.ARN, a).Message)
		}
	}
	s.unsubscribed.Store(false)
	s.config.Converse(w, r)
	return nil
}
