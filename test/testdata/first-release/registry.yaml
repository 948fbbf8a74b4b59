version: 1
defaults:
  repo: acme/infra
  state:
    bucket: acme-tfstate
    key: "{name}.tfstate"
    region: us-east-1
    kms_key: "alias/{team}-state"
  roles:
    plan: "arn:aws:iam::111111111111:role/{name}-plan"
    apply: "arn:aws:iam::111111111111:role/{name}-apply"
teams:
  app:
    members: [app-dev, app-lead, app-ops]
  dns:
    members: [dns-dev, dns-lead]
workspaces:
  app: {team: app, dir: app}
  dns: {team: dns, dir: dns}
pipeline: {repo: acme/rpp, owner_id: 4242, account: "999999999999", region: us-east-1, bucket: acme-rpp-records}
