package awssim

import (
	"cmp"
	"crypto/rand"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/golang-jwt/jwt/v5"
)

const (
	assumeWithWebIdentity = "sts:AssumeRoleWithWebIdentity"

	audience        = "sts.amazonaws.com"
	minSeconds      = 900
	maxSeconds      = 3600
	maxPolicyLength = 2048
)

var sessionName = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)

type stsResult struct {
	XMLName        xml.Name
	Credentials    *Credentials `xml:",omitempty"`
	SessionARN     string       `xml:"AssumedRoleUser>Arn,omitempty"`
	SessionID      string       `xml:"AssumedRoleUser>AssumedRoleId,omitempty"`
	SourceIdentity string       `xml:",omitempty"`
	ARN            string       `xml:"Arn,omitempty"`
	UserID         string       `xml:"UserId,omitempty"`
	Account        string       `xml:",omitempty"`
}

func (result stsResult) send(w http.ResponseWriter, r *http.Request) {
	action := r.FormValue("Action")
	result.XMLName.Local = action + "Result"
	sendXML(w, http.StatusOK, struct {
		XMLName xml.Name
		Result  stsResult
	}{xml.Name{Space: "https://sts.amazonaws.com/doc/2011-06-15/", Local: action + "Response"}, result})
}

func (s *Server) serveSTS(w http.ResponseWriter, r *http.Request, caller *Session) *fault {
	switch action := r.FormValue("Action"); action {
	case "GetCallerIdentity":
		stsResult{ARN: caller.ARN, UserID: caller.id(), Account: accountOf(caller.ARN)}.send(w, r)
		return nil
	case "AssumeRole":
		return s.assume(w, r, caller)
	default:
		return unsupported("sts:" + action)
	}
}

func (s Session) id() string { return roleID + ":" + s.Name }

func (s *Server) assumeWithWebIdentity(w http.ResponseWriter, r *http.Request) *fault {
	claims := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(r.FormValue("WebIdentityToken"), claims,
		func(*jwt.Token) (any, error) { return s.config.IssuerKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(s.config.Issuer), jwt.WithAudience(audience),
		jwt.WithExpirationRequired())
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return faultf(http.StatusBadRequest, "ExpiredTokenException", "Token is expired")
	case err != nil:
		return faultf(http.StatusBadRequest, "InvalidIdentityToken", "%v", err)
	case !s.role(r.FormValue("RoleArn")).Web.accepts(claims):
		return faultf(http.StatusForbidden, "AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity")
	}
	return s.issue(w, r, "")
}

func (s *Server) assume(w http.ResponseWriter, r *http.Request, caller *Session) *fault {
	target, identity := r.FormValue("RoleArn"), cmp.Or(r.FormValue("SourceIdentity"), caller.SourceIdentity)
	actions := []string{"sts:AssumeRole"}
	if identity != "" {
		actions = append(actions, "sts:SetSourceIdentity")
	}
	if r.Form.Has("Tags.member.1.Key") {
		actions = append(actions, "sts:TagSession")
	}
	for _, action := range actions {
		a := access{action: action, resource: target}
		if !slices.Contains(s.role(target).Trusts, caller.Role) || !s.may(caller, a) {
			return denied(caller.ARN, a)
		}
	}
	switch {
	case identity != "" && !sessionName.MatchString(identity):
		return invalidName("sourceIdentity", identity)
	case caller.SourceIdentity != "" && identity != caller.SourceIdentity:
		return faultf(http.StatusForbidden, "AccessDenied", "The source identity is already set for this assume role session")
	}
	return s.issue(w, r, identity)
}

func invalidName(field, value string) *fault {
	return faultf(http.StatusBadRequest, "ValidationError", "Value '%s' at '%s' failed to satisfy constraint: %s", value, field, sessionName)
}

// issue checks the limits that both ways of assuming a role share, and answers with a new session.
func (s *Server) issue(w http.ResponseWriter, r *http.Request, identity string) *fault {
	session := &Session{
		Role: r.FormValue("RoleArn"), Name: r.FormValue("RoleSessionName"), Policy: r.FormValue("Policy"), SourceIdentity: identity,
	}
	seconds, err := strconv.Atoi(cmp.Or(r.FormValue("DurationSeconds"), strconv.Itoa(maxSeconds)))
	switch {
	case !sessionName.MatchString(session.Name):
		return invalidName("roleSessionName", session.Name)
	case err != nil || seconds < minSeconds || seconds > maxSeconds:
		return faultf(http.StatusBadRequest, "ValidationError", "DurationSeconds must be from %d to %d", minSeconds, maxSeconds)
	case utf8.RuneCountInString(session.Policy) > maxPolicyLength:
		return faultf(http.StatusBadRequest, "ValidationError", "The policy must have length less than or equal to %d", maxPolicyLength)
	case r.Form.Has("PolicyArns.member.1.arn"):
		return unsupported("managed session policies")
	case session.Policy != "":
		if session.policy, err = parsePolicy(session.Policy); err != nil {
			return faultf(http.StatusBadRequest, "MalformedPolicyDocument", "%v", err)
		}
	}
	lifetime := time.Duration(seconds) * time.Second
	session.ARN = fmt.Sprintf("arn:aws:sts::%s:assumed-role/%s/%s", accountOf(session.Role), session.RoleName(), session.Name)
	session.Credentials = Credentials{
		AccessKeyID: "ASIA" + rand.Text()[:16], SecretAccessKey: rand.Text(), SessionToken: rand.Text(),
		Expiration: time.Now().Add(min(lifetime, cmp.Or(s.config.SessionLifetime, lifetime))).UTC().Truncate(time.Millisecond),
	}
	s.mu.Lock()
	s.keys[session.AccessKeyID] = session
	s.issued = append(s.issued, session)
	s.mu.Unlock()
	stsResult{Credentials: &session.Credentials, SessionARN: session.ARN, SessionID: session.id(), SourceIdentity: identity}.send(w, r)
	return nil
}
