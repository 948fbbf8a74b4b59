# ruleid: ec2-imdsv1
resource "aws_instance" "bad_1" {
  metadata_options {
    http_tokens = "optional"
  }
}

# ruleid: ec2-imdsv1
resource "aws_launch_template" "bad_2" {
  metadata_options {
    http_tokens = "optional"
  }
}

# ok: ec2-imdsv1
resource "aws_instance" "good_1" {
  metadata_options {
    http_tokens = "required"
  }
}
