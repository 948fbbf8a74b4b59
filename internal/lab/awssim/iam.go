package awssim

import (
	"encoding/xml"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/lab/traffic"
)

const iam traffic.Service = "iam"

const (
	roleID = "AROALAB"
	// noStatements stands for a role's trust policy, which the lab keeps in another form.
	noStatements = `{"Version":"2012-10-17","Statement":[]}`
)

type roleDescription struct {
	ARN                      string `xml:"Arn"`
	ID                       string `xml:"RoleId"`
	RoleName, Path           string
	AssumeRolePolicyDocument string
	CreateDate               time.Time
	MaxSessionDuration       int
}

// trustFields says where the calls that set a role's trust have it.
var trustFields = map[string]string{"CreateRole": "AssumeRolePolicyDocument", "UpdateAssumeRolePolicy": "PolicyDocument"}

// answeredIAM refuses a trust that IAM would, and answers GetRole. It leaves any other call as it was.
func (s *Server) answeredIAM(w http.ResponseWriter, r *http.Request, caller *Session) bool {
	form, _ := url.ParseQuery(string(peekBody(r))) // What cannot be parsed is neither.
	if err := checkTrust(form.Get(trustFields[form.Get("Action")])); err != nil {
		faultf(http.StatusBadRequest, "MalformedPolicyDocument", "%v", err).send(w, iam)
		return true
	}
	return s.answeredGetRole(w, form, caller)
}

// answeredGetRole answers for one of the lab's own roles, which is how aws_iam_session_context finds a session's role.
func (s *Server) answeredGetRole(w http.ResponseWriter, form url.Values, caller *Session) bool {
	arn := s.roleNamed(accountOf(caller.ARN), form.Get("RoleName"))
	if form.Get("Action") != "GetRole" || arn == "" {
		return false
	}
	if a := (access{action: "iam:GetRole", resource: arn}); !s.may(caller, a) {
		denied(caller.ARN, a).send(w, iam)
		return true
	}
	role := roleDescription{
		ARN: arn, ID: roleID, AssumeRolePolicyDocument: url.QueryEscape(noStatements),
		CreateDate: time.Unix(0, 0).UTC(), MaxSessionDuration: maxSeconds,
	}
	_, fullName, _ := strings.Cut(arn, ":role")
	role.Path, role.RoleName = path.Split(fullName)
	sendXML(w, http.StatusOK, struct {
		XMLName xml.Name        `xml:"https://iam.amazonaws.com/doc/2010-05-08/ GetRoleResponse"`
		Role    roleDescription `xml:"GetRoleResult>Role"`
	}{Role: role})
	return true
}

// roleNamed gives the ARN of an account's role, whatever its path, or nothing.
func (s *Server) roleNamed(account, name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for arn := range s.roles {
		if accountOf(arn) == account && strings.EqualFold(path.Base(arn), name) {
			return arn
		}
	}
	return ""
}
