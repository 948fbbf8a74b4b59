package registry

import "strings"

// ValueProblem says why a value cannot stand in a field, such as "is not an AWS region". It is empty if the value can.
// The field is a dotted path that exists, with * for a name: "workspaces.*.state.region". Braces are no placeholders here.
func ValueProblem(field, value string) string {
	s := documentShape
	for name := range strings.SplitSeq(field, ".") {
		s = s.child(name)
	}
	if s.items != nil {
		s = s.items
	}
	_, problem := matcher{}.read(s.scalar, value)
	return problem
}
