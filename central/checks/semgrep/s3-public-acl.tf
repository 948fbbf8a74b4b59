# ruleid: s3-public-acl
resource "aws_s3_bucket" "bad_1" {
  acl = "public-read"
}

# ruleid: s3-public-acl
resource "aws_s3_bucket_acl" "bad_2" {
  bucket = "logs"
  acl    = "public-read-write"
}

# ok: s3-public-acl
resource "aws_s3_bucket_acl" "good_1" {
  bucket = "logs"
  acl    = "private"
}

# ok: s3-public-acl
resource "aws_s3_bucket" "good_2" {
  bucket = "logs"
}

locals {
  acl = "public-read"
}

# ruleid: s3-public-acl
resource "aws_s3_bucket_acl" "through_a_local" {
  acl = local.acl
}

variable "acl" {
  default = "public-read"
}

# Semgrep takes a default in the same file as the value.
# ruleid: s3-public-acl
resource "aws_s3_bucket_acl" "from_a_variable" {
  acl = var.acl
}
