package registry

import (
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

func (l *loader) checkState(d draft, pipeline *Pipeline) {
	state, n := d.State, d.fields.get("state")
	if state.KMSKey == NoKMSKey {
		l.addFor(d.Name, "no key", diag.Warningf(n.get("kms_key").at, "%s: kms_key is none, so no KMS key protects the state", d.Name).
			WithFix("Create a key, and write its ARN or alias here."))
	}
	if strings.HasPrefix(state.KMSKey, "arn:") && state.Region != "" && !strings.Contains(state.KMSKey, ":kms:"+state.Region+":") {
		l.addFor(d.Name, "key's region", diag.Warningf(n.get("kms_key").at, "%s: kms_key is not in the state's region, %s", d.Name, state.Region).
			WithFix("S3 takes only a key of the bucket's own region. Correct one of the two."))
	}
	if pipeline != nil && state.Bucket != "" && state.Bucket == pipeline.Bucket {
		l.addFor(d.Name, "records", diag.Errorf(n.get("bucket").at, "%s: state.bucket %s is the pipeline's records bucket", d.Name, quote(state.Bucket)).
			WithFix("Keep states in another bucket: a workspace's roles must not reach the records."))
	}
	if state.Key != "" && len(state.LockKey()) > longestObjectKey {
		l.addFor(d.Name, "long key", diag.Errorf(n.get("key").at, "%s: state.key, with its prefix and .tflock, passes S3's limit of %d bytes", d.Name, longestObjectKey).
			WithFix("Shorten the key."))
	}
}

// hasState is false if a part of its address was wrong.
func (d draft) hasState() bool {
	n := d.fields.get("state")
	return d.State.Bucket != "" && d.State.Key != "" && !n.get("cli_workspace").is(refused) && !n.get("workspace_key_prefix").is(refused)
}

// checkStates refuses two workspaces that share a state object or a lock object.
func (l *loader) checkStates(drafts []draft) {
	type object struct{ bucket, key string }
	owners := make(map[object]draft, len(drafts))
	var distinct []draft
	for _, d := range drafts {
		n := d.fields.get("state")
		if !d.hasState() || d.IsPattern() {
			continue
		}
		at := object{d.State.Bucket, d.State.ObjectKey()}
		if first, taken := owners[at]; taken {
			l.addFor(d.Name, "same state", diag.Errorf(n.get("key").at, "%s has the same state as %s at %s: s3://%s/%s", d.Name, first.Name, first.Source, at.bucket, at.key).
				WithFix("Give each workspace its own key or cli_workspace. In defaults, put {name} in the key, or {entry} and {env}."))
			continue
		}
		owners[at], distinct = d, append(distinct, d)
	}
	for _, d := range distinct {
		if other, taken := owners[object{d.State.Bucket, d.State.LockKey()}]; taken {
			l.addFor(other.Name, "lock", diag.Errorf(other.fields.get("state").get("key").at, "%s: state.key %s is the lock file of %s at %s", other.Name, quote(other.State.Key), d.Name, d.Source).
				WithFix("Choose a key that does not end in .tflock."))
		}
	}
}
