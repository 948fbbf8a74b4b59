rules:
  - id: secret-aws-access-key
    languages: [hcl]
    severity: ERROR
    message: an AWS access key is written in the code
    metadata:
      fix: Revoke the key, and use a role.
    pattern-regex: '\b(AKIA|ASIA)[A-Z2-7]{16}\b'
