rules:
  - id: s3-public-access-block-off
    languages: [hcl]
    severity: WARNING
    message: a part of Block Public Access is switched off
    metadata:
      fix: Set all four arguments to true.
    pattern-either:
      - pattern: |
          resource "aws_s3_bucket_public_access_block" $NAME {
            ...
            block_public_acls = false
            ...
          }
      - pattern: |
          resource "aws_s3_bucket_public_access_block" $NAME {
            ...
            block_public_policy = false
            ...
          }
      - pattern: |
          resource "aws_s3_bucket_public_access_block" $NAME {
            ...
            ignore_public_acls = false
            ...
          }
      - pattern: |
          resource "aws_s3_bucket_public_access_block" $NAME {
            ...
            restrict_public_buckets = false
            ...
          }
      - pattern: |
          resource "aws_s3_account_public_access_block" $NAME {
            ...
            block_public_acls = false
            ...
          }
      - pattern: |
          resource "aws_s3_account_public_access_block" $NAME {
            ...
            block_public_policy = false
            ...
          }
      - pattern: |
          resource "aws_s3_account_public_access_block" $NAME {
            ...
            ignore_public_acls = false
            ...
          }
      - pattern: |
          resource "aws_s3_account_public_access_block" $NAME {
            ...
            restrict_public_buckets = false
            ...
          }
