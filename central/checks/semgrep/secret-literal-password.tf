resource "aws_db_instance" "bad_1" {
  # ruleid: secret-literal-password
  password = "not-a-real-one"
}

resource "aws_db_instance" "good_1" {
  # ok: secret-literal-password
  password = var.password
}

locals {
  # ok: secret-literal-password
  db_password = "/prod/db/password"
}
