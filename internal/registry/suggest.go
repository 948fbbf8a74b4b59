package registry

// Suggest is the fix for a name that Find does not know: the workspace that was probably meant, and then the advice.
func (r *Registry) Suggest(typed, advice string) string {
	var names []string
	for _, workspace := range r.Declared() {
		names = append(names, string(workspace.Name))
	}
	return new(problems).suggest(typed, names, advice)
}
