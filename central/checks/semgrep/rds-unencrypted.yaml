rules:
  - id: rds-unencrypted
    languages: [hcl]
    severity: ERROR
    message: this database's storage is not encrypted
    metadata:
      fix: Set storage_encrypted to true. That replaces a database that exists, so restore it from an encrypted snapshot.
    pattern-either:
      - pattern: |
          resource "aws_db_instance" $NAME {
            ...
            storage_encrypted = false
            ...
          }
      - pattern: |
          resource "aws_rds_cluster" $NAME {
            ...
            storage_encrypted = false
            ...
          }
      - patterns:
          - pattern: |
              resource "aws_db_instance" $NAME {
                ...
              }
          - pattern-not: |
              resource "aws_db_instance" $NAME {
                ...
                storage_encrypted = $VALUE
                ...
              }
          - pattern-not: |
              resource "aws_db_instance" $NAME {
                ...
                replicate_source_db = $SOURCE
                ...
              }
          - pattern-not: |
              resource "aws_db_instance" $NAME {
                ...
                snapshot_identifier = $SOURCE
                ...
              }
          - pattern-not: |
              resource "aws_db_instance" $NAME {
                ...
                restore_to_point_in_time {
                  ...
                }
                ...
              }
