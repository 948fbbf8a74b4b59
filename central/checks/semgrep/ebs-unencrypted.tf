# ruleid: ebs-unencrypted
resource "aws_ebs_volume" "bad_1" {
  size      = 10
  encrypted = false
}

# ruleid: ebs-unencrypted
resource "aws_instance" "bad_2" {
  root_block_device {
    encrypted = false
  }
}

# ok: ebs-unencrypted
resource "aws_ebs_volume" "good_1" {
  size      = 10
  encrypted = true
}

# ruleid: ebs-unencrypted
resource "aws_ebs_volume" "quoted" {
  encrypted = "false"
}
