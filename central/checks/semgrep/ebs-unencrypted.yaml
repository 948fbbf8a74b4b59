rules:
  - id: ebs-unencrypted
    languages: [hcl]
    severity: ERROR
    message: encryption is switched off for this volume
    metadata:
      fix: Set encrypted to true.
    pattern-either:
      - pattern: |
          resource "aws_ebs_volume" $NAME {
            ...
            encrypted = false
            ...
          }
      - pattern: |
          resource "aws_instance" $NAME {
            ...
            root_block_device {
              ...
              encrypted = false
              ...
            }
            ...
          }
      - pattern: |
          resource "aws_instance" $NAME {
            ...
            ebs_block_device {
              ...
              encrypted = false
              ...
            }
            ...
          }
      - pattern: |
          resource "aws_ebs_encryption_by_default" $NAME {
            ...
            enabled = false
            ...
          }
