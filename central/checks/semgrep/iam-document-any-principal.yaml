rules:
  - id: iam-document-any-principal
    languages: [hcl]
    severity: WARNING
    message: this statement allows any principal, with no condition
    metadata:
      fix: Name the principals, or add a condition. A VPC endpoint's policy may need neither.
    patterns:
      - pattern-inside: |
          data "aws_iam_policy_document" $NAME {
            ...
          }
      - pattern: |
          statement {
            ...
            principals {
              ...
              identifiers = [..., "*", ...]
              ...
            }
            ...
          }
      - pattern-not: |
          statement {
            ...
            effect = "Deny"
            ...
          }
      - pattern-not: |
          statement {
            ...
            condition {
              ...
            }
            ...
          }
