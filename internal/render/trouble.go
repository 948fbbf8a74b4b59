package render

import (
	"fmt"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// trouble says what is known after an apply that did not succeed, what is not, and how to go on.
// The workspace is nil if it has left the registry.
func trouble(attempt *records.Attempt, workspace *registry.Workspace, links Links) string {
	apply := fmt.Sprintf("[The apply of %s](%s)", code(attempt.Plan.Head.Short()), links.Run(attempt.Run))
	unlock := code("rpp unlock " + attempt.Workspace)
	var text string
	switch {
	case attempt.RescuedState != "" && workspace != nil:
		text = fmt.Sprintf("%s could not upload its state, so the state in %s is out of date. Restore it before anything else:\n"+
			"> 1. An administrator downloads it: %s\n"+
			"> 2. If Terraform's own lock is still there, an owner comments %s.\n"+
			"> 3. In %s, initialised for this workspace, they run %s and delete the file, which holds secrets.\n"+
			"> 4. An owner comments `rpp plan`.\n",
			apply, code("s3://"+workspace.State.Bucket+"/"+workspace.State.ObjectKey()),
			code("aws s3 cp "+attempt.RescuedState+" errored.tfstate"), unlock, code(workspace.Dir), code("terraform state push errored.tfstate"))
	case attempt.StateLost:
		text = apply + " could not upload its state, and rpp could not save it either. " + candidates(attempt, unlock)
	case attempt.Outcome == records.Started:
		text = apply + " started and recorded no end: its job was killed. " + candidates(attempt, unlock)
	case attempt.Interrupted:
		text = apply + " was cancelled and stopped part-way. " + candidates(attempt, unlock)
	default:
		text = apply + " failed. What it did before that is in the state. Push a fix, or comment `rpp plan` to see what is left.\n"
	}
	return "> [!WARNING]\n> " + text + "\n"
}

func candidates(attempt *records.Attempt, unlock string) string {
	text := fmt.Sprintf("Comment %s to clear any lock that Terraform left, then `rpp plan`.", unlock)
	var created []string
	for _, resource := range attempt.Summary.Resources {
		if resource.Action == registry.Create || resource.Action == registry.Replace {
			created = append(created, code(resource.Address))
		}
	}
	if len(created) == 0 {
		return text + "\n"
	}
	return text + " These may exist without being in the state. If the new plan would add one, look for it in AWS first, and import it:\n" +
		bullets("> ", created, 20)
}
