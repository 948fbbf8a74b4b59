rules:
  - id: iam-wildcard-action
    languages: [hcl]
    severity: ERROR
    message: this statement allows every action of every service
    metadata:
      fix: List the actions that are needed.
    pattern-either:
      - patterns:
          # These policies only set a ceiling, and grant nothing.
          - pattern-not-inside: |
              resource "aws_vpc_endpoint" $NAME {
                ...
              }
          - pattern-not-inside: |
              resource "aws_vpc_endpoint_policy" $NAME {
                ...
              }
          - pattern-not-inside: |
              resource "aws_organizations_policy" $NAME {
                ...
              }
          # A key can be bare or quoted, and Semgrep tells = from : after it.
          - pattern-either:
              - pattern: '{..., $EFFECT = "Allow", ...}'
              - pattern: '{..., $EFFECT : "Allow", ...}'
          - metavariable-regex:
              metavariable: $EFFECT
              regex: '^"?Effect"?$'
          - pattern-either:
              - pattern: '{..., $ACTION = "*", ...}'
              - pattern: '{..., $ACTION : "*", ...}'
              - pattern: '{..., $ACTION = [..., "*", ...], ...}'
              - pattern: '{..., $ACTION : [..., "*", ...], ...}'
          - metavariable-regex:
              metavariable: $ACTION
              regex: '^"?Action"?$'
      - patterns:
          - pattern-inside: |
              data "aws_iam_policy_document" $NAME {
                ...
              }
          - pattern: |
              statement {
                ...
                actions = [..., "*", ...]
                ...
              }
          - pattern-not: |
              statement {
                ...
                effect = "Deny"
                ...
              }
