# The registry: which team owns each workspace, and where its state and roles are.
# Replace each value marked FILL IN, then run `rpp init .` to write them into the workflows.
version: 1

pipeline:
  repo: your-org/rpp             # FILL IN: this repository, in the case that GitHub shows.
  ref: refs/heads/main           # The protected branch that teams call.
  owner_id: 1                    # FILL IN: gh api orgs/YOUR-ORG --jq .id
  account: "000000000000"        # FILL IN: an AWS account, best kept for the pipeline alone.
  region: us-east-1              # The region of the records bucket.
  bucket: your-org-rpp-records   # FILL IN: a new bucket's name. `rpp iam` writes its Terraform.
  release:
    # FILL IN: the archive for Linux on amd64, where a runner can download it without credentials.
    url: https://example.com/rpp.tar.gz
    # FILL IN: the output of sha256sum for that archive.
    sha256: "0000000000000000000000000000000000000000000000000000000000000000"

# Any field of a workspace. {name}, {team} and {dir} are filled in for each.
defaults:
  # engine_version: "~> 1.11"    # Without it, each root's .terraform-version or required_version chooses.
  checks:                        # Each is block, advise or off. The rules are in checks/.
    policy: block
    semgrep: block
  # state:
  #   bucket: "your-org-tf-{team}"
  #   key: "{name}/terraform.tfstate"
  #   region: us-east-1
  #   kms_key: "alias/tf-{team}"
  # roles:
  #   plan: "arn:aws:iam::111111111111:role/{team}-plan"
  #   apply: "arn:aws:iam::111111111111:role/{team}-apply"

# `rpp registry discover --repo OWNER/NAME` prints the entries for a repository that you already have.
# teams:
#   storage:
#     members: [storage-dev, storage-lead]
# workspaces:
#   storage-prod: {repo: your-org/infra, dir: envs/prod, team: storage}
