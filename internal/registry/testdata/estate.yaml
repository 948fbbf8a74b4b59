# The fields for large estates. A later rpp must read this file to the same result, estate.json.
version: 1
pipeline:
  repo: acme/rpp
  owner_id: 4242
  account: "999999999999"
  region: us-east-1
  bucket: acme-rpp-records
  runners:
    Private: [self-hosted, vpc]
    large: ubuntu-16-cores
environments:
  dev: {params: {account: "111111111111"}}
  prod: {approvals: 2, runner: private, promote_from: ["{entry}-dev"], params: {account: 022222222222}}
defaults:
  repo: acme/infra
  team: storage
  environments: [dev, prod]
  params: {region: us-east-1, role: "{team}-{env}"}
  state:
    bucket: acme-tfstate
    key: "{entry}/{env}.tfstate"
    region: "{region}"
    kms_key: alias/states
    roles: {plan: "arn:aws:iam::333333333333:role/state-reader", apply: "arn:aws:iam::333333333333:role/state-writer"}
  roles: {plan: "arn:aws:iam::{account}:role/{role}-plan", apply: "arn:aws:iam::{account}:role/{role}-apply"}
teams:
  storage: {members: [storage-dev, storage-lead]}
workspaces:
  shop:
    dir: "apps/shop/{env}"
    terragrunt: true
    terragrunt_version: v1.0.6
    env: {STAGE: "{env}", RETRIES: 3, EMPTY: ""}
    secrets: {plan: {VARS: "arn:aws:secretsmanager:us-east-1:{account}:secret:shop"}}
    secret_files: {VARS: "apps/shop/{env}.tfvars"}
    vars: {label: "{env}"}
    registry_tokens: {Terraform.example.com: "arn:aws:secretsmanager:us-east-1:999999999999:secret:registry"}
    allow: {read_state: ["svc-billing-{env}"]}
    environments:
      dev:
      prod: {runner: false, params: {region: eu-west-2}}
  svc:
    dir: services/*
    state: {key: "services/{folder}/{env}.tfstate"}
    var_files: ["{env}.tfvars"]
    watch: ["config/{folder}/**"]
