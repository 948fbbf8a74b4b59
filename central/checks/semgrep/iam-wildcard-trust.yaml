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
      # A key can be bare or quoted, and Semgrep tells = from : after it.
      - pattern-either:
          - pattern: '{..., $EFFECT = "Allow", ...}'
          - pattern: '{..., $EFFECT : "Allow", ...}'
      - metavariable-regex:
          metavariable: $EFFECT
          regex: '^"?Effect"?$'
      - pattern-either:
          - pattern: '{..., $PRINCIPAL = $WHO, ...}'
          - pattern: '{..., $PRINCIPAL : $WHO, ...}'
      - metavariable-regex:
          metavariable: $PRINCIPAL
          regex: '^"?Principal"?$'
      - metavariable-regex:
          metavariable: $WHO
          regex: '(?s)^("\*"$|\{.*\bAWS"?\s*[=:]\s*(\[[^\]]*)?"\*")'
      - pattern-not: '{..., Condition = $CONDITION, ...}'
      - pattern-not: '{..., Condition : $CONDITION, ...}'
      - pattern-not: '{..., "Condition" = $CONDITION, ...}'
      - pattern-not: '{..., "Condition" : $CONDITION, ...}'
