version: 1
pipeline:
  repo: acme/rpp
  owner_id: 4242
  account: "999999999999"
  region: us-east-1
  bucket: acme-rpp-records
  github_app: {id: 7, private_key: "arn:aws:ssm:us-east-1:999999999999:parameter/rpp/app"}
  model: {api: bedrock, id: "us.vendor.reviewer-v1:0"}
defaults:
  repo: acme/infra
  state:
    bucket: acme-tfstate
    key: "{name}.tfstate"
    region: us-east-1
    kms_key: "alias/{team}-state"
  roles:
    plan: "arn:aws:iam::111111111111:role/{team}-plan"
    apply: "arn:aws:iam::111111111111:role/{team}-apply"
repos:
  acme/web: {id: 778}
teams:
  app:
    members: [app-dev, app-lead, app-ops]
  dns:
    members: [dns-dev, dns-lead]
  web:
    members: [web-dev, web-lead]
workspaces:
  app:
    team: app
    dir: app
    allow:
      read_state: [dns]
      roles: {apply: ["arn:aws:iam::222222222222:role/app-deployer"]}
  app-staging:
    team: app
    dir: app-staging
    secrets:
      plan: {API_TOKEN: "arn:aws:secretsmanager:us-east-1:111111111111:secret:app/read-AbCdEf"}
      apply: {API_TOKEN: "arn:aws:ssm:us-east-1:111111111111:parameter/app/write"}
  dns: {team: dns, dir: dns}
  web:
    team: web
    repo: acme/web
    dir: .
    state: {cli_workspace: prod, dynamodb_table: locks, kms_key: 1234abcd-12ab-34cd-56ef-1234567890ab}
    roles:
      plan: "arn:aws:iam::111111111111:role/ci/web.plan"
      apply: "arn:aws:iam::111111111111:role/ci/web.apply"
