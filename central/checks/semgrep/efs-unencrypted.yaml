rules:
  - id: efs-unencrypted
    languages: [hcl]
    severity: WARNING
    message: this file system is not encrypted
    metadata:
      fix: Set encrypted to true.
    pattern-either:
      - pattern: |
          resource "aws_efs_file_system" $NAME {
            ...
            encrypted = false
            ...
          }
      - patterns:
          - pattern: |
              resource "aws_efs_file_system" $NAME {
                ...
              }
          - pattern-not: |
              resource "aws_efs_file_system" $NAME {
                ...
                encrypted = $VALUE
                ...
              }
