rules:
  - id: iam-wildcard-trust
    languages: [hcl]
    severity: ERROR
    message: any AWS account can assume this role
    metadata:
      fix: Name the principals, or add a condition such as aws:PrincipalOrgID.
    patterns:
      - pattern-inside: |
          resource "aws_iam_role" $NAME {
            ...
          }
      - pattern: |
          {..., Effect = "Allow", ...}
      - pattern-either:
          - pattern: |
              {..., Principal = "*", ...}
          - pattern: |
              {..., Principal = {..., AWS = "*", ...}, ...}
          - pattern: |
              {..., Principal = {..., AWS = [..., "*", ...], ...}, ...}
      - pattern-not: |
          {..., Condition = $CONDITION, ...}
