resource "aws_security_group" "bad_1" {
  # ruleid: security-group-open-database-port
  ingress {
    from_port   = 5432
    to_port     = 5432
    protocol    = "tcp"
    cidr_blocks = ["0.0.0.0/0"]
  }
}

# ruleid: security-group-open-database-port
resource "aws_vpc_security_group_ingress_rule" "bad_2" {
  from_port   = 3306
  to_port     = 3306
  ip_protocol = "tcp"
  cidr_ipv4   = "0.0.0.0/0"
}

# ok: security-group-open-database-port
resource "aws_vpc_security_group_ingress_rule" "good_1" {
  from_port   = 443
  to_port     = 443
  ip_protocol = "tcp"
  cidr_ipv4   = "0.0.0.0/0"
}

resource "aws_security_group" "good_2" {
  # ok: security-group-open-database-port
  ingress {
    from_port   = 5432
    to_port     = 5432
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

# ruleid: security-group-open-database-port
resource "aws_security_group_rule" "quoted_ports" {
  type        = "ingress"
  from_port   = "5432"
  to_port     = "5432"
  protocol    = "tcp"
  cidr_blocks = ["0.0.0.0/0"]
}

# ok: security-group-open-database-port
resource "aws_vpc_security_group_ingress_rule" "udp" {
  from_port   = 1024
  to_port     = 65535
  ip_protocol = "udp"
  cidr_ipv4   = "0.0.0.0/0"
}
