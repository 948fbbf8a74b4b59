package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/registry"
)

// ownProfile stands for the workspace's own role. No registry can hold this name.
const ownProfile = "rpp~own"

// backendProfile stands for the role of state.roles. The backend names it, so it is part of a saved plan.
const backendProfile = "rpp~state"

// programVariable holds rpp's own path, so that no shell reads that as anything else.
const programVariable = "RPP_PROGRAM"

// roleProfile stands for Options.Role.
const roleProfile = "rpp~role"

// backendHasProfile reports whether the backend must act as another role than the code.
func (s *Session) backendHasProfile() bool { return s.workspace.State.HasRoles() || s.role != "" }

// useRole gives the section of Options.Role, and makes it the profile of whatever names none.
func (s *Session) useRole(phase registry.Phase) string {
	if s.role == "" {
		return ""
	}
	s.env["AWS_PROFILE"] = roleProfile
	s.pointProfilesAtSTS()
	return s.profileSection(roleProfile, s.role, phase)
}

// pointProfilesAtSTS is needed since the SDK's client for a profile's role can pass over the variable for all services.
func (s *Session) pointProfilesAtSTS() {
	if endpoint := cmp.Or(s.env["AWS_ENDPOINT_URL_STS"], s.env["AWS_ENDPOINT_URL"]); endpoint != "" {
		s.env["AWS_ENDPOINT_URL_STS"] = endpoint
	}
}

func (s *Session) profileSection(name string, role registry.RoleARN, phase registry.Phase) string {
	section := fmt.Sprintf("[profile %s]\nregion = %s\n", name, s.workspace.State.Region)
	if role != s.workspace.Roles.In(phase) {
		section += fmt.Sprintf("role_arn = %s\nrole_session_name = rpp-%s\n", role, phase)
	}
	return section
}

func (s *Session) backendSection() (string, error) {
	if !s.backendHasProfile() {
		return "", nil
	}
	program, err := os.Executable()
	s.env[programVariable], s.tools = program, append(s.tools, program)
	return fmt.Sprintf("[profile %s]\ncredential_process = exec \"$%s\" job credentials\n", backendProfile, programVariable), err
}

// sourceForPython reaches every profile in the AWS CLI and boto3, which need it. The Go SDK skips this section, and
// finds the endpoint unasked. Before September 2024 it could not use EcsContainer with an endpoint on loopback.
const sourceForPython = "[DEFAULT]\ncredential_source = EcsContainer\n"

// UseProfiles makes each of the registry's profiles stand for its role of one phase. The SDK assumes that role with
// the session from the credentials endpoint, and renews it, so no file holds a key.
func (s *Session) UseProfiles(phase registry.Phase) error {
	profiles := map[string]registry.RoleARN{}
	for name, roles := range s.workspace.Profiles {
		profiles[name] = roles.In(phase)
	}
	backend, err := s.backendSection()
	if err != nil || len(profiles) == 0 && backend == "" {
		return err
	}
	// The backend names no profile, and must keep the workspace's role.
	if _, taken := profiles["default"]; taken {
		profiles[ownProfile], s.env["AWS_PROFILE"] = s.workspace.Roles.In(phase), ownProfile
	}
	s.pointProfilesAtSTS()
	var file strings.Builder
	file.WriteString(sourceForPython + backend + s.useRole(phase))
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		file.WriteString(s.profileSection(name, profiles[name], phase))
	}
	folder := s.paths.InRoot(layout.HomeDir + "/.aws")
	return errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(folder+"/config", []byte(file.String()), 0o600))
}
