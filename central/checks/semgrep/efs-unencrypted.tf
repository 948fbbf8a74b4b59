# ruleid: efs-unencrypted
resource "aws_efs_file_system" "bad_1" {
  creation_token = "shared"
}

# ok: efs-unencrypted
resource "aws_efs_file_system" "good_1" {
  encrypted = true
}
