package githubsim

import (
	"fmt"
	"hash/crc32"
	"maps"
	"net/url"
	"strings"
	"time"
)

// This file builds each of GitHub's objects, for replies and for event payloads alike.

func userID(login string) int64 {
	if login == Owner {
		return OwnerID
	}
	return int64(crc32.ChecksumIEEE([]byte(strings.ToLower(login))))
}

func nodeID(kind string, id int64) string { return fmt.Sprintf("%s_%d", kind, id) }

// orNull gives JSON's null for a zero value.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func (s *Server) apiLink(format string, args ...any) string {
	return s.APIURL() + "/repos/" + Repository + fmt.Sprintf(format, args...)
}

func (s *Server) webLink(format string, args ...any) string {
	return s.URL() + "/" + Repository + fmt.Sprintf(format, args...)
}

// withLinks adds a NAME_url field for each name.
func withLinks(o object, base string, names ...string) object {
	for _, name := range names {
		o[name+"_url"] = base + "/" + name
	}
	return o
}

func (s *Server) userShape(login string) object {
	kind := "User"
	if isBot(login) {
		kind = "Bot"
	} else if login == Owner {
		kind = "Organization"
	}
	self := s.APIURL() + "/users/" + url.PathEscape(login)
	return withLinks(object{
		"login": login, "id": userID(login), "node_id": nodeID("U", userID(login)), "type": kind, "site_admin": false,
		"gravatar_id": "", "url": self, "html_url": s.URL() + "/" + url.PathEscape(login),
	}, self, "avatar", "followers", "following", "gists", "starred", "subscriptions", "organizations", "repos",
		"events", "received_events")
}

// repositoryShape gives the repository, or a fork of it when another owner is named.
func (s *Server) repositoryShape(owner string) object {
	id, fullName := int64(RepositoryID), owner+"/"+Name
	if owner != Owner {
		id += userID(owner)
	}
	path := url.PathEscape(owner) + "/" + Name
	self, web := s.APIURL()+"/repos/"+path, s.URL()+"/"+path
	founded := time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
	return withLinks(object{
		"id": id, "node_id": nodeID("R", id), "name": Name, "full_name": fullName, "owner": s.userShape(owner),
		"private": !s.settings.Public, "visibility": s.settings.visibility(), "fork": owner != Owner, "default_branch": DefaultBranch,
		"url": self, "html_url": web, "clone_url": web + ".git", "git_url": web + ".git", "ssh_url": web + ".git",
		"svn_url": web, "mirror_url": nil, "description": nil, "homepage": nil, "language": "HCL", "license": nil,
		"archived": false, "disabled": false, "has_issues": !s.settings.IssuesOff, "has_projects": false, "has_wiki": false,
		"has_pages": false, "has_downloads": false, "has_discussions": false, "size": 1, "forks": 0, "forks_count": 0,
		"stargazers_count": 0, "watchers": 0, "watchers_count": 0, "open_issues": 0, "open_issues_count": 0,
		"network_count": 0, "subscribers_count": 0, "created_at": founded, "updated_at": founded, "pushed_at": founded,
	}, self, "archive", "assignees", "blobs", "branches", "collaborators", "comments", "commits", "compare",
		"contents", "contributors", "deployments", "downloads", "events", "forks", "git_commits", "git_refs",
		"git_tags", "hooks", "issue_comment", "issue_events", "issues", "keys", "labels", "languages", "merges",
		"milestones", "notifications", "pulls", "releases", "stargazers", "statuses", "subscribers", "subscription",
		"tags", "teams", "trees")
}

func (s *Server) branchShape(owner, branch, commit string) object {
	return object{
		"label": owner + ":" + branch, "ref": branch, "sha": commit,
		"user": s.userShape(owner), "repo": s.repositoryShape(owner),
	}
}

func (p *pull) state() string {
	if p.closed.IsZero() {
		return "open"
	}
	return "closed"
}

func (p *pull) mergedAt() any {
	if p.mergeCommit == "" {
		return nil
	}
	return p.closed
}

// threadShape holds what a pull request has in common with its issue.
func (s *Server) threadShape(p *pull) object {
	return object{
		"id": p.id, "node_id": nodeID("PR", p.id), "number": p.number, "title": p.title, "body": nil,
		"user": s.userShape(p.author), "author_association": "MEMBER", "state": p.state(), "draft": p.draft,
		"locked": false, "labels": []object{}, "milestone": nil, "assignee": nil, "assignees": []object{},
		"created_at": p.created, "updated_at": p.updated, "closed_at": orNull(p.closed),
		"html_url": s.webLink("/pull/%d", p.number), "comments_url": s.apiLink("/issues/%d/comments", p.number),
	}
}

func (s *Server) issueShape(p *pull) object {
	issue, self := s.threadShape(p), s.apiLink("/issues/%d", p.number)
	maps.Copy(issue, object{
		"url": self, "repository_url": s.apiLink(""), "comments": len(s.commentsOn(p.number)),
		"pull_request": object{
			"url": s.apiLink("/pulls/%d", p.number), "html_url": issue["html_url"], "merged_at": p.mergedAt(),
			"diff_url": s.webLink("/pull/%d.diff", p.number), "patch_url": s.webLink("/pull/%d.patch", p.number),
		},
	})
	return withLinks(issue, self, "labels", "events")
}

// listedPullShape is a pull request in a list, which has no "merged" field.
func (s *Server) listedPullShape(p *pull) object {
	headOwner := Owner
	if p.fork {
		headOwner = p.author
	}
	shape, self := s.threadShape(p), s.apiLink("/pulls/%d", p.number)
	maps.Copy(shape, object{
		"url": self, "issue_url": s.apiLink("/issues/%d", p.number), "statuses_url": s.apiLink("/statuses/%s", p.head),
		"diff_url": s.webLink("/pull/%d.diff", p.number), "patch_url": s.webLink("/pull/%d.patch", p.number),
		"head": s.branchShape(headOwner, p.branch, p.head), "base": s.branchShape(Owner, p.base, p.baseHead),
		"merged_at": p.mergedAt(), "merge_commit_sha": orNull(p.mergeCommit), "auto_merge": nil,
	})
	withLinks(shape, self, "commits", "review_comments", "review_comment")
	links := object{"self": object{"href": self}}
	for _, name := range []string{"html", "issue", "comments", "commits", "statuses", "review_comments", "review_comment"} {
		links[name] = object{"href": shape[name+"_url"]}
	}
	shape["_links"] = links
	return shape
}

func (s *Server) pullShape(p *pull) object {
	shape := s.listedPullShape(p)
	maps.Copy(shape, object{
		"merged": p.mergeCommit != "", "merged_by": nil, "mergeable": nil, "mergeable_state": "unknown",
		"maintainer_can_modify": false, "comments": len(s.commentsOn(p.number)), "review_comments": 0,
		"commits": 0, "additions": 0, "deletions": 0, "changed_files": 0,
	})
	if p.mergedBy != "" {
		shape["merged_by"] = s.userShape(p.mergedBy)
	}
	return shape
}

func (s *Server) reviewShape(p *pull, r *review) object {
	web, parent := s.webLink("/pull/%d#pullrequestreview-%d", p.number, r.id), s.apiLink("/pulls/%d", p.number)
	return object{
		"id": r.id, "node_id": nodeID("PRR", r.id), "user": s.userShape(r.user), "author_association": "MEMBER",
		"body": "", "state": r.verdict, "commit_id": r.commit, "submitted_at": r.at,
		"html_url": web, "pull_request_url": parent,
		"_links": object{"html": object{"href": web}, "pull_request": object{"href": parent}},
	}
}

func (s *Server) commentShape(c Comment) object {
	return object{
		"id": c.ID, "node_id": nodeID("IC", c.ID), "user": s.userShape(c.User), "author_association": "MEMBER",
		"body": c.Body, "created_at": c.Created, "updated_at": c.Updated,
		"url": s.apiLink("/issues/comments/%d", c.ID), "issue_url": s.apiLink("/issues/%d", c.Pull),
		"html_url": s.webLink("/pull/%d#issuecomment-%d", c.Pull, c.ID),
	}
}

func (s *Server) statusShape(status Status) object {
	return object{
		"id": status.ID, "node_id": nodeID("SC", status.ID), "url": s.apiLink("/statuses/%s", status.Commit),
		"state": status.State, "context": status.Context, "description": orNull(status.Description),
		"target_url": orNull(status.TargetURL), "avatar_url": nil, "creator": s.userShape(ActionsBot),
		"created_at": status.Created, "updated_at": status.Created,
	}
}

func (s *Server) activityShape(a activity) object {
	var actor any
	if !strings.EqualFold(a.actor, s.quirks.NullActor) {
		actor = s.userShape(a.actor)
	}
	return object{
		"id": a.id, "node_id": nodeID("PSH", a.id), "activity_type": a.kind, "ref": a.ref,
		"before": a.before, "after": a.afterwards, "timestamp": a.at, "actor": actor,
	}
}

func (s *Server) runShape(run *Run) object {
	status, self := "completed", s.apiLink("/actions/runs/%d", run.ID)
	if run.conclusion == "" {
		status = "in_progress"
	}
	return withLinks(object{
		"id": run.ID, "node_id": nodeID("WFR", run.ID), "run_number": run.number, "run_attempt": 1,
		"name": "Terraform", "display_title": "Terraform", "path": callerWorkflow, "workflow_id": 1,
		"event": run.Event.Name, "status": status, "conclusion": orNull(run.conclusion),
		"head_sha": run.Event.Commit, "head_branch": orNull(run.Event.headRef), "head_commit": nil,
		"actor": s.userShape(run.Event.Actor), "triggering_actor": s.userShape(run.Event.Actor),
		"repository": s.repositoryShape(Owner), "head_repository": s.repositoryShape(Owner), "pull_requests": []object{},
		"created_at": run.started, "run_started_at": run.started, "updated_at": run.updated,
		"url": self, "html_url": s.webLink("/actions/runs/%d", run.ID),
	}, self, "jobs", "logs", "check_suite", "artifacts", "cancel", "rerun", "workflow")
}
