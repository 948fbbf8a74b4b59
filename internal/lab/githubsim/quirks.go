package githubsim

// Quirks are what GitHub does now and then. The zero value has none.
type Quirks struct {
	// LateActivity is how many more reads of the activity record lack its newest entry.
	LateActivity int
	// NullActor is a user whose entries in that record name nobody, as a deleted account's do.
	NullActor string
	// SlowComments has a new comment's updated_at a second after its created_at, though not in the reply that makes it.
	SlowComments bool
	// RefusedTokens is how many more requests for an OIDC token get a 403.
	RefusedTokens int
}

// SetQuirks replaces the quirks.
func (s *Server) SetQuirks(quirks Quirks) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quirks = quirks
}

// spend uses up one of a quirk's turns, and reports whether there was one.
func spend(turns *int) bool {
	if *turns == 0 {
		return false
	}
	*turns--
	return true
}
