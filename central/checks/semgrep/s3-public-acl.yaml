rules:
  - id: s3-public-acl
    languages: [hcl]
    severity: ERROR
    message: this ACL opens the bucket to people outside the account
    metadata:
      fix: Remove the ACL. Serve public files through CloudFront with origin access control.
    patterns:
      - pattern-either:
          - pattern: |
              resource "aws_s3_bucket" $NAME {
                ...
                acl = "$ACL"
                ...
              }
          - pattern: |
              resource "aws_s3_bucket_acl" $NAME {
                ...
                acl = "$ACL"
                ...
              }
      - metavariable-regex:
          metavariable: $ACL
          regex: '^(public-read|public-read-write|authenticated-read)$'
