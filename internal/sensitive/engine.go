package sensitive

import (
	"context"
	"errors"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/engine"
)

// AfterFailedPlan finds the secrets that a failed plan may quote, and gives its error in a form that masking makes safe.
func (f *Finder) AfterFailedPlan(ctx context.Context, session *engine.Session, failure error) error {
	// The engine saves as much of a failed plan as it has made.
	saved, err := session.SavedPlan()
	if err != nil || len(saved) == 0 {
		return Withhold(failure, f.InOwnState(ctx))
	}
	_, err = f.InPlanFile(ctx, saved)
	// What made the plan fail may make this fail too. Then no value was planned, and the states have all that is known.
	if shown, unshown := session.Show(ctx); unshown == nil {
		f.secrets.Add(change.SecretsOf(shown.JSON)...)
	}
	return Withhold(failure, err)
}

// AfterApply finds the secrets that an apply may have printed, those that it made included.
func (f *Finder) AfterApply(ctx context.Context, session *engine.Session) error {
	f.InAllowedStates(ctx)
	saved, err := session.SavedPlan()
	if err == nil {
		_, err = f.InPlanFile(ctx, saved)
	}
	switch state, unread := session.ErroredState(); {
	case unread != nil:
		return unread
	case state != nil:
		return errors.Join(err, f.InState(ctx, state))
	}
	return errors.Join(err, f.InOwnState(ctx))
}

// Withhold keeps only the places in an engine's failure, if a state that says which values are sensitive could not be read.
func Withhold(err, unread error) error {
	if failure, ok := errors.AsType[*engine.Failure](err); ok && unread != nil {
		failure.Output = "The engine's errors are withheld, since rpp cannot tell which values in them are sensitive: " +
			unread.Error() + "\n" + places(failure.Output)
	}
	return err
}
