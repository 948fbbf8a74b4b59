package gate

// Exception names a way past the rule of two people. Programs read these, so none is ever renamed.
type Exception string

// The exceptions. Each is off unless the registry names it.
const (
	Emergency   Exception = "emergency"
	NoApprovals Exception = "approvals-none"
)
