-- A table and three queries for rpp's audit events. None has run on Athena. A test holds the columns to an event's fields.
--
-- Each event is one line of JSON under audit/PHASE/OWNER/NAME/DATE/. The table has no partitions, so a query reads them all.
-- An apply is two rows with one attempt: an apply-start, then an apply or a refusal. Trust those only under audit/apply/,
-- where the plan phase cannot write.
CREATE EXTERNAL TABLE rpp_audit (
  `format` int,
  `time` string,
  `kind` string,
  `outcome` string,
  `attempt` string,
  `repo` string,
  `pull_request` int,
  `commit` string,
  `workspace` string,
  `team` string,
  `person` string,
  `approvers` array<string>,
  `roles` array<string>,
  `codes` array<string>,
  `plan` string,
  `run_id` bigint,
  `run_attempt` int,
  `added` int,
  `changed` int,
  `destroyed` int,
  `request` string,
  `requested_by` string,
  `exception` string,
  `reason` string
)
ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'
LOCATION 's3://acme-rpp-records/audit/';

-- Resources by week and team.
SELECT date(date_trunc('week', from_iso8601_timestamp("time"))) AS monday, team,
       sum(added) AS added, sum(changed) AS changed, sum(destroyed) AS destroyed
FROM rpp_audit
WHERE kind = 'apply' AND outcome = 'applied' AND "$path" LIKE '%/audit/apply/%'
GROUP BY 1, 2
ORDER BY 1, 2;

-- Applies with no recorded end.
SELECT repo, pull_request, workspace, person, min("time") AS started
FROM rpp_audit
WHERE "$path" LIKE '%/audit/apply/%'
GROUP BY repo, pull_request, workspace, person, attempt
HAVING bool_and(kind = 'apply-start')
ORDER BY started;

-- Applies that needed no second person.
SELECT "time", repo, pull_request, workspace, person, "exception", reason
FROM rpp_audit
WHERE kind = 'apply-start' AND "exception" IS NOT NULL AND "$path" LIKE '%/audit/apply/%'
ORDER BY 1;
