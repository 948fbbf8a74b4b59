package engine

import (
	"bytes"
	"regexp"
)

// stateStart matches a state's first member, indented as Terraform writes it or compact as OpenTofu can.
var stateStart = regexp.MustCompile(`^\{\s*"version":\s*4,`)

const stateWithheld = "[The engine printed its state here. rpp keeps it out of the log.]\n"

// stateDump takes the state out of the engine's errors. The engine prints it there, secrets and all, when it can
// neither upload it nor write errored.tfstate.
type stateDump struct {
	state  []byte
	inside bool
	// brace is a lone "{", held until the next line shows what it starts.
	brace []byte
}

// filter gives what may be shown in place of a line.
func (d *stateDump) filter(line []byte) []byte {
	if d.inside {
		if d.inside = bytes.HasPrefix(line, []byte(" ")); d.inside || bytes.HasPrefix(line, []byte("}")) {
			d.state = append(d.state, line...)
			return nil
		}
	}
	held := d.brace
	d.brace = nil
	switch text := append(bytes.Clone(held), line...); {
	case stateStart.Match(text):
		d.state, d.inside = text, held != nil
		return []byte(stateWithheld)
	case string(line) == "{\n":
		d.brace = bytes.Clone(line)
		return held
	default:
		return text
	}
}
