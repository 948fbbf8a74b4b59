package githubsim

// Ticking is a dispatch on which someone ticked one of the workflow's boxes. A payload has every input as text.
func (e Event) Ticking(input string) Event {
	e.payload["inputs"] = object{input: "true"}
	return e
}
