resource "aws_security_group" "bad_1" {
  # ruleid: security-group-open-all-traffic
  ingress {
    from_port   = 0
    to_port     = 0
    protocol    = "-1"
    cidr_blocks = ["0.0.0.0/0"]
  }
}

# ruleid: security-group-open-all-traffic
resource "aws_vpc_security_group_ingress_rule" "bad_2" {
  ip_protocol = "-1"
  cidr_ipv4   = "0.0.0.0/0"
}

resource "aws_security_group" "good_1" {
  # ok: security-group-open-all-traffic
  egress {
    from_port   = 0
    to_port     = 0
    protocol    = "-1"
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_security_group" "good_2" {
  # ok: security-group-open-all-traffic
  ingress {
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    cidr_blocks = ["0.0.0.0/0"]
  }
}

# ruleid: security-group-open-all-traffic
resource "aws_security_group_rule" "bare_number" {
  cidr_blocks = ["0.0.0.0/0"]
  from_port   = 0
  to_port     = 0
  protocol    = -1
  type        = "ingress"
}
