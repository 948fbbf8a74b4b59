resource "aws_security_group" "bad_1" {
  # ruleid: security-group-open-admin-port
  ingress {
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_security_group" "bad_2" {
  # ruleid: security-group-open-admin-port
  ingress {
    from_port   = 0
    to_port     = 65535
    protocol    = "tcp"
    cidr_blocks = ["0.0.0.0/0"]
  }
}

# ruleid: security-group-open-admin-port
resource "aws_vpc_security_group_ingress_rule" "bad_3" {
  from_port   = 3389
  to_port     = 3389
  ip_protocol = "tcp"
  cidr_ipv4   = "0.0.0.0/0"
}

resource "aws_security_group" "good_1" {
  # ok: security-group-open-admin-port
  ingress {
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_security_group" "good_2" {
  # ok: security-group-open-admin-port
  ingress {
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

# ruleid: security-group-open-admin-port
resource "aws_security_group_rule" "any_order" {
  cidr_blocks = ["10.0.0.0/8", "0.0.0.0/0"]
  to_port     = 22
  from_port   = 22
  protocol    = "tcp"
  type        = "ingress"
}

resource "aws_security_group" "quoted_ports" {
  # ruleid: security-group-open-admin-port
  ingress {
    from_port        = "22"
    to_port          = "22"
    protocol         = "tcp"
    ipv6_cidr_blocks = ["::/0"]
  }
}

resource "aws_security_group" "ports_from_variables" {
  # ok: security-group-open-admin-port
  ingress {
    from_port   = var.port
    to_port     = var.port
    protocol    = "tcp"
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_security_group" "icmp_has_no_ports" {
  # ok: security-group-open-admin-port
  ingress {
    from_port   = 0
    to_port     = 255
    protocol    = "icmp"
    cidr_blocks = ["0.0.0.0/0"]
  }
}
