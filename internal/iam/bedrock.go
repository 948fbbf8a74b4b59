package iam

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// profileID matches an inference profile's id, which is a model's with an area in front.
var profileID = regexp.MustCompile(`^(?:us|us-gov|eu|apac|au|ca|jp|global)\.(.+)$`)

// invokeModel includes the model behind an inference profile, in every region that the profile may send a call to.
func (d *designer) invokeModel() []Statement {
	model := d.pipeline.Model
	if model == nil || model.API != registry.Bedrock {
		return nil
	}
	start, region := "arn:"+string(d.partition)+":bedrock:", cmp.Or(model.Region, d.pipeline.Region)
	arn := literal(model.ID)
	switch {
	case strings.HasPrefix(arn, "arn:"):
	case profileID.MatchString(arn):
		arn = start + region + ":" + d.pipeline.Account + ":inference-profile/" + arn
	default:
		arn = start + region + "::foundation-model/" + arn
	}
	inAnyRegion := Resource(start + "*::foundation-model/")
	named, throughProfile := []Resource{Resource(arn)}, []Resource(nil)
	_, profile, isProfile := strings.Cut(arn, "inference-profile/")
	if match := profileID.FindStringSubmatch(profile); match != nil {
		named = append(named, inAnyRegion+Resource(match[1]))
	} else if isProfile {
		// An application profile's id does not tell its model, so the grant is for whichever the profile calls.
		throughProfile = []Resource{inAnyRegion + "*"}
	}
	return slices.Concat(
		allow("Review", named, nil, InvokeModel),
		allow("ReviewThroughProfile", throughProfile, Condition{"StringEquals": {"bedrock:InferenceProfileArn": {arn}}}, InvokeModel),
	)
}
