# ruleid: rds-unencrypted
resource "aws_db_instance" "bad_1" {
  engine = "postgres"
}

# ruleid: rds-unencrypted
resource "aws_rds_cluster" "bad_2" {
  storage_encrypted = false
}

# ok: rds-unencrypted
resource "aws_db_instance" "good_1" {
  engine            = "postgres"
  storage_encrypted = true
}

# ok: rds-unencrypted
resource "aws_db_instance" "good_2" {
  replicate_source_db = "main"
}

# ruleid: rds-unencrypted
resource "aws_db_instance" "quoted" {
  storage_encrypted = "false"
}
