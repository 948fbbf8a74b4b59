# ruleid: database-public
resource "aws_db_instance" "bad_1" {
  engine              = "postgres"
  publicly_accessible = true
}

# ok: database-public
resource "aws_db_instance" "good_1" {
  engine              = "postgres"
  publicly_accessible = false
}

# ruleid: database-public
resource "aws_rds_cluster_instance" "quoted" {
  publicly_accessible = "true"
}
