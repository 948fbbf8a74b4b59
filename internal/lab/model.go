package lab

import (
	"cmp"

	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/registry"
)

// installModel stores the model's key where the registry says, and gives what a plan's entry role needs for a review.
func (l *Lab) installModel(model *registry.Model) awssim.Policy {
	switch {
	case model == nil:
		return nil
	case model.API == registry.Bedrock:
		return awssim.Policy{allow(awssim.InvokeModel, awssim.Values{awssim.ModelARN(Account, cmp.Or(model.Region, Region), model.ID)}, nil)}
	case model.APIKey == "":
		return nil
	}
	arn := string(model.APIKey)
	l.AWS.SetSecret(arn, l.Model.Key())
	return awssim.Policy{allow(awssim.ReadAction(arn), awssim.Values{arn}, nil)}
}
