# ruleid: s3-public-access-block-off
resource "aws_s3_bucket_public_access_block" "bad_1" {
  bucket              = "logs"
  block_public_policy = false
}

# ok: s3-public-access-block-off
resource "aws_s3_bucket_public_access_block" "good_1" {
  bucket                  = "logs"
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}
