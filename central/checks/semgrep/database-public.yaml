rules:
  - id: database-public
    languages: [hcl]
    severity: ERROR
    message: this database has a public address
    metadata:
      fix: Set publicly_accessible to false, and reach it from inside the VPC.
    pattern-either:
      - pattern: |
          resource "aws_db_instance" $NAME {
            ...
            publicly_accessible = true
            ...
          }
      - pattern: |
          resource "aws_rds_cluster_instance" $NAME {
            ...
            publicly_accessible = true
            ...
          }
      - pattern: |
          resource "aws_redshift_cluster" $NAME {
            ...
            publicly_accessible = true
            ...
          }
