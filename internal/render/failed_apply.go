package render

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// failedApply says what is known after an apply that did not succeed, what is not, and how to go on.
// The workspace is nil if it has left the registry.
func failedApply(attempt *records.Attempt, workspace *registry.Workspace, links Links) string {
	apply := fmt.Sprintf("[The apply of %s](%s)", code(attempt.Plan.Head.Short()), links.Run(attempt.Run))
	unlock := code("rpp unlock " + attempt.Workspace)
	var text string
	switch {
	case attempt.RescuedState != "" && workspace != nil:
		text = fmt.Sprintf("%s could not upload its state, so the state in %s is out of date. Restore it before anything else:\n"+
			"> 1. An owner comments %s, to clear any lock that Terraform left.\n"+
			"> 2. An administrator who can read the records and write that state runs the commands below. The file holds secrets.\n"+
			"> 3. An owner comments `rpp plan`.\n>\n> ```sh\n> %s\n> ```\n",
			apply, code("s3://"+workspace.State.Bucket+"/"+workspace.State.ObjectKey()), unlock,
			strings.Join(restoreCommands(attempt.RescuedState, workspace), " &&\n> "))
	case attempt.RescuedState != "":
		text = fmt.Sprintf("%s could not upload its state. It is saved at %s.\n", apply, code(attempt.RescuedState))
	case attempt.StateLost && attempt.Interrupted:
		text = apply + " was cancelled, and its state was not saved in time, so what it did is unknown. " + candidates(attempt, unlock)
	case attempt.StateLost:
		text = apply + " ended without saving its state, and rpp has no copy, so what it did is unknown. " + candidates(attempt, unlock)
	case attempt.Outcome == records.Started:
		text = apply + " started and recorded no end, so what it did is unknown: its job was killed, or could not reach the records. " +
			"If its log says that a state was saved, restore that first. " + candidates(attempt, unlock)
	case attempt.Interrupted:
		text = apply + " was cancelled and stopped part-way. " + candidates(attempt, unlock)
	case leftLock(attempt):
		text = fmt.Sprintf("%s left Terraform's own lock behind. What it did is in the state. Comment %s, then `rpp plan`.\n", apply, unlock)
	case attempt.Merged:
		text = apply + " failed. What it did before that is in the state. Fix the code in a new pull request. To try again here, " +
			"one owner comments `rpp approve` on a new plan, and another `rpp apply`.\n"
	default:
		text = apply + " failed. What it did before that is in the state. Push a fix, or comment `rpp plan` to see what is left.\n"
	}
	return "> [!WARNING]\n> " + text + "\n"
}

func leftLock(attempt *records.Attempt) bool {
	return strings.Contains(attempt.Failure, "Error releasing the state lock")
}

// recoveryTurn is the first step of failedApply.
func recoveryTurn(attempt *records.Attempt) gate.Turn {
	switch {
	case attempt.RescuedState != "":
		return "an owner and an administrator must restore the state"
	case attempt.StateLost || attempt.Interrupted || attempt.Outcome == records.Started || leftLock(attempt):
		return gate.Turn(fmt.Sprintf("an owner must comment `rpp unlock %s`", attempt.Workspace))
	case attempt.Merged:
		return "the author must fix it in a new pull request, or the owners must apply again here"
	}
	return gate.AuthorFixes + ", or " + gate.OwnerPlans
}

// restoreCommands push a rescued state from an empty folder, so that no code of the repository runs with an
// administrator's credentials. The backend is the registry's, or the state would lose its encryption.
func restoreCommands(rescued string, workspace *registry.Workspace) []string {
	state := workspace.State
	backend := struct {
		Bucket   string `json:"bucket"`
		Key      string `json:"key"`
		Region   string `json:"region"`
		Encrypt  bool   `json:"encrypt"`
		KMSKey   string `json:"kms_key_id,omitempty"`
		Table    string `json:"dynamodb_table,omitempty"`
		LockFile bool   `json:"use_lockfile,omitempty"`
	}{state.Bucket, state.ObjectKey(), state.Region, true, state.KMSKey, state.DynamoDBTable, state.DynamoDBTable == ""}
	if state.KMSKey == registry.NoKMSKey {
		backend.KMSKey = ""
	}
	settings, _ := json.Marshal(backend) // Strings and booleans always encode.
	program := "terraform"
	if workspace.Engine == registry.OpenTofu {
		program = "tofu"
	}
	return []string{
		`cd "$(mktemp -d)"`,
		"printf %s " + shellWord(`{"terraform":{"backend":{"s3":`+string(settings)+`}}}`) + " >backend.tf.json",
		"aws s3 cp " + shellWord(rescued) + " errored.tfstate",
		program + " init",
		program + " state push errored.tfstate",
		"rm errored.tfstate",
	}
}

// shellWord quotes text for a shell, on one line.
func shellWord(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "\n", " ", "\r", " ").Replace(text) + "'"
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
