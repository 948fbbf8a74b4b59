package awssim

import (
	"path"
	"strings"
	"time"
)

// Role is an IAM role.
type Role struct {
	// Web, if set, lets a GitHub workflow assume the role.
	Web *WebTrust
	// Trusts lists the ARNs of the roles that may assume it.
	Trusts []string
	Policy Policy
}

// Credentials are a session's keys.
type Credentials struct {
	AccessKeyID     string `xml:"AccessKeyId"`
	SecretAccessKey string
	SessionToken    string
	Expiration      time.Time
}

// Session is a role that someone assumed.
type Session struct {
	Credentials
	// ARN names the session, and Role its role.
	ARN, Role            string
	Name, SourceIdentity string
	// Policy is the session policy as it was sent, or empty.
	Policy string

	policy Policy
}

// RoleName is the role's name, without its account and path.
func (s Session) RoleName() string { return path.Base(s.Role) }

// SetRoles replaces every role. The keys are ARNs.
func (s *Server) SetRoles(roles map[string]Role) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roles = roles
}

// Sessions lists every session that STS has issued, oldest first.
func (s *Server) Sessions() []Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	sessions := make([]Session, len(s.issued))
	for i, session := range s.issued {
		sessions[i] = *session
	}
	return sessions
}

// role gives a role that trusts nobody for an unknown ARN: AWS does not say which roles exist.
func (s *Server) role(arn string) Role {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.roles[arn]
}

// may needs both the role's policy and the session's to allow the access.
func (s *Server) may(caller *Session, a access) bool {
	if caller == s.admin {
		return true
	}
	return s.role(caller.Role).Policy.allows(a) && (caller.policy == nil || caller.policy.allows(a))
}

func accountOf(arn string) string {
	if parts := strings.Split(arn, ":"); len(parts) > 4 {
		return parts[4]
	}
	return ""
}
