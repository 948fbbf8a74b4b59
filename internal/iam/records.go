package iam

import (
	"path"
	"slices"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

var (
	registryFolder = path.Dir(records.RegistryKey) + "/*"
	readableKinds  = []records.Kind{records.Plans, records.Results, records.Runs, records.CommentVersions, records.Applies, records.Locks, records.Rescued, records.Drift, records.Issues}
	writeOnceKinds = registry.ByPhase[[]records.Kind]{
		Plan:  []records.Kind{records.Plans, records.Results, records.Runs, records.CommentVersions, records.Drift, records.Issues, records.PlanEvents},
		Apply: []records.Kind{records.Applies, records.Rescued, records.ApplyEvents},
	}

	ifAbsent       = Condition{"Null": {"s3:if-none-match": {"false"}}}
	unlessIfAbsent = Condition{"Null": {"s3:if-none-match": {"true"}}}
	withoutTLS     = Condition{"Bool": {"aws:SecureTransport": {"false"}}}
)

// pullRequestSession matches the source identity of a workspace session, which lasts through every hop. A drift run's
// has pull request 0.
var pullRequestSession = Tests{"aws:SourceIdentity": {"*,pr*@*"}}

// folders matches one repository's records of some kinds.
func folders(repo registry.Repo, kinds ...records.Kind) []string {
	var keys []string
	for _, kind := range kinds {
		keys = append(keys, kind.Prefix(repo)+"*")
	}
	return keys
}

// topFolders matches every repository's records of some kinds.
func topFolders(kinds ...records.Kind) []string {
	var keys []string
	for _, kind := range kinds {
		keys = append(keys, string(kind)+"/*")
	}
	return keys
}

func (d *designer) inRecords(keys ...string) []Resource {
	var resources []Resource
	for _, key := range keys {
		resources = append(resources, d.partition.Bucket(d.pipeline.Bucket)+"/"+Resource(key))
	}
	return resources
}

// readRecords includes the listing because S3 answers 403, not 404, for a missing key without it.
func (d *designer) readRecords(keys []string) []Statement {
	return slices.Concat(
		allow("Read", d.inRecords(keys...), nil, GetObject),
		allow("List", []Resource{d.partition.Bucket(d.pipeline.Bucket)}, Condition{"StringLike": {"s3:prefix": keys}}, ListBucket),
	)
}

func (d *designer) useRecordsKey(actions ...Action) []Statement {
	return useKeys(&nameCompactor{maxNames: 1}, []key{d.recordsKey()}, actions...)
}

// auditor reads no plan, result or rescued state: those hold secrets, or the text of a plan.
func (d *designer) auditor() Policy {
	// The owner and the name each have a wildcard, or a repository named like the folder would show all its runs.
	comparisons := records.Runs.Prefix("*/*") + records.ComparisonsFolder + "/*"
	keys := append(topFolders(records.Locks), path.Dir(string(records.PlanEvents))+"/*", comparisons)
	return NewPolicy(slices.Concat(d.readRecords(keys), d.useRecordsKey(Decrypt))...)
}

// recordsBucket only denies, so it holds whatever else the account's roles are given.
func (d *designer) recordsBucket() Bucket {
	name := d.pipeline.Bucket
	whole := []Resource{d.partition.Bucket(name), d.partition.Objects(name)}
	entry := func(phase string) Tests {
		return Tests{"aws:PrincipalArn": {string(d.partition.Role(d.pipeline.Account, EntryRolePrefix+"-"+phase+"*"))}}
	}
	of := func(kinds ...records.Kind) []Resource { return d.inRecords(topFolders(kinds...)...) }
	writeOnce := slices.Concat(writeOnceKinds.Plan, writeOnceKinds.Apply)
	// A person may delete a rescued state once it is restored.
	kept := slices.DeleteFunc(slices.Clone(writeOnce), func(kind records.Kind) bool { return kind == records.Rescued })
	deletes := []Action{DeleteObject, "s3:DeleteObjectVersion"}
	return Bucket{Name: name, Region: d.pipeline.Region, Policy: NewPolicy(to(everyone,
		deny("OnlyTLS", whole, withoutTLS, "s3:*"),
		deny("NoWorkspaceSessions", whole, Condition{"StringLike": pullRequestSession}, "s3:*"),
		deny("NoOverwrites", of(writeOnce...), unlessIfAbsent, PutObject),
		deny("NoDeletes", of(kept...), nil, deletes...),
		deny("JobsDeleteNothing", d.inRecords("*"), Condition{"ArnLike": entry("")}, deletes...),
		deny("JobsDoNotPublish", d.inRecords(registryFolder), Condition{"ArnLike": entry("")}, PutObject),
		deny("OnlyConditionalLocks", of(records.Locks), Condition{"Null": {"s3:if-none-match": {"true"}, "s3:if-match": {"true"}}}, PutObject),
		deny("OnlyPlanJobs", of(writeOnceKinds.Plan...), Condition{"ArnNotLike": entry("plan-")}, PutObject),
		deny("OnlyApplyJobs", append(of(writeOnceKinds.Apply...), of(records.Locks)...), Condition{"ArnNotLike": entry("apply-")}, PutObject),
	)...)}
}
