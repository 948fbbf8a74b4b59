# Every field of version 1. A later rpp must read this file to the same result, every-field.json.
version: 1
pipeline:
  repo: Acme/rpp
  ref: refs/tags/v1
  owner_id: 4242
  issuer: https://github.example.com/_services/token
  actions: by_name
  account: 099999999999
  region: us-east-1
  bucket: acme-rpp-records
  release:
    url: https://example.com/rpp.tar.gz
    sha256: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  github_app:
    id: 31
    private_key: arn:aws:secretsmanager:us-east-1:099999999999:secret:rpp/app-AbCdEf
  model:
    api: openai
    id: reviewer-1
    region: us-east-1
    url: https://models.example.com/v1
    api_key: arn:aws:ssm:us-east-1:099999999999:parameter/rpp/model
    context: 32768
  emulator:
    kind: localstack
    image: localstack/localstack@sha256:abababababababababababababababababababababababababababababababab
    token: arn:aws:ssm:us-east-1:099999999999:parameter/rpp/localstack
  mirror:
    terraform: https://mirror.example.com/terraform
    opentofu: https://mirror.example.com/opentofu
    providers: https://mirror.example.com/providers/
defaults:
  repo: acme/infra
  dir: "envs/{name}"
  state:
    bucket: "acme-tf-{team}"
    key: "{dir}/terraform.tfstate"
    region: us-east-1
    kms_key: "alias/acme-tf-{team}"
  roles:
    plan: "arn:aws:iam::111111111111:role/rpp/{name}-plan"
    apply: "arn:aws:iam::111111111111:role/rpp/{name}-apply"
  watch: [.terraform-version]
  checks: {semgrep: advise, policy: block}
repos:
  Acme/Infra: {id: 777, ignore: ["templates/**"]}
teams:
  storage:
    description: Buckets and databases
    members: ["@Storage-Dev", storage-lead, storage-dev]
    email: storage@example.com
    defaults:
      approvals: 2
      state: {region: eu-west-2}
      vars: {tags: {team: storage}}
  security:
    github: ["@Acme/Security"]
workspaces:
  keys:
    team: Security
    state: {cli_workspace: default}
    allow: {programs: true}
  storage-prod:
    description: >
      The production
      buckets
    team: storage
    dir: ./envs/prod/
    state:
      cli_workspace: prod
      workspace_key_prefix: envs
      dynamodb_table: locks
    escalate:
      - {types: ["aws_iam_*"], actions: [create, Delete], team: security}
    plan_by: writers
    engine: opentofu
    engine_version: 1.10
    var_files: [./prod.tfvars, "../../vars/{team}.tfvars"]
    vars:
      account: 012345678901
      cluster_version: 1.30
      ratio: 0.5
      size: 3
      public: false
      country: no
      nothing: null
      zones: [a, b]
      tags: {label: "{name}"}
    secrets:
      plan: {DD_API_KEY: "arn:aws:ssm:us-east-1:111111111111:parameter/{team}/read"}
      apply: {TF_VAR_password: "arn:aws:secretsmanager:us-east-1:111111111111:secret:{name}/db"}
    profiles:
      dns:
        plan: arn:aws:iam::222222222222:role/dns-read
        apply: arn:aws:iam::222222222222:role/dns-write
    watch: ["data/**/*.{csv,json}"]
    depends_on: [Keys]
    allow:
      providers: [DataDog/datadog]
      modules: [github.com/acme]
      programs: [aws eks get-token]
      read_state: [keys, s3://acme-legacy/network.tfstate]
      roles:
        plan: [arn:aws-us-gov:iam::222222222222:role/reader]
        apply: [arn:aws-us-gov:iam::222222222222:role/deployer]
    checks:
      semgrep: off
      ai: advise
      dry_run: block
      waive:
        - {rule: s3.public-read, reason: The website is public, until: 2030-01-31}
    paused: Release week
  storage-sandbox:
    team: storage
    approvals: none
    apply: before_merge
  storage-web:
    team: storage
    apply: after_merge
    promote_from: [Storage-Sandbox]
    emergency: Security
