# A comment at the end of a block's first line names the rules that it must break. No other block may break any.
provider "aws" {
  region = "us-east-1"
  default_tags {
    tags = { Owner = "storage", Environment = "test" }
  }
}

provider "aws" {
  alias  = "bare"
  region = "us-east-1"
}

resource "terraform_data" "later" {
  input = { Owner = "storage" }
}

resource "aws_sqs_queue" "untagged" { # error required-tags
  provider = aws.bare
}

resource "aws_sqs_queue" "half_tagged" { # error required-tags
  provider = aws.bare
  tags     = { Owner = "storage" }
}

# One unknown value hides the whole map.
resource "aws_sqs_queue" "tag_value_unknown" { # warning required-tags
  provider = aws.bare
  tags     = { Owner = terraform_data.later.id, Environment = "test" }
}

resource "aws_sqs_queue" "tags_unknown" { # warning required-tags
  provider = aws.bare
  tags     = terraform_data.later.output
}

resource "aws_sqs_queue" "defaults_and_unknown" {
  tags = { Build = terraform_data.later.id }
}

resource "aws_s3_bucket" "site" {
  bucket = "acme-site"
}

resource "aws_s3_bucket_acl" "public" { # error public-bucket
  bucket = aws_s3_bucket.site.id
  acl    = "public-read"
}

resource "aws_s3_bucket_acl" "granted" { # error public-bucket
  bucket = aws_s3_bucket.site.id
  access_control_policy {
    owner {
      id = "owner"
    }
    grant {
      permission = "READ"
      grantee {
        type = "Group"
        uri  = "http://acs.amazonaws.com/groups/global/AllUsers"
      }
    }
  }
}

resource "aws_s3_bucket_acl" "private" {
  provider = aws.bare
  bucket   = aws_s3_bucket.site.id
  acl      = "private"
}

resource "aws_s3_bucket_public_access_block" "open" { # error public-bucket
  bucket            = aws_s3_bucket.site.id
  block_public_acls = true
}

resource "aws_s3_bucket_public_access_block" "shut" {
  bucket                  = aws_s3_bucket.site.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

resource "aws_s3_bucket_policy" "public" { # error public-bucket
  bucket = aws_s3_bucket.site.id
  policy = jsonencode({ Statement = { Effect = "Allow", Principal = "*", Action = "s3:GetObject", Resource = "arn:aws:s3:::acme-site/*" } })
}

data "aws_iam_policy_document" "anyone" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["${aws_s3_bucket.site.arn}/*"]
    principals {
      type        = "AWS"
      identifiers = ["*"]
    }
  }
}

resource "aws_s3_bucket_policy" "public_later" { # error public-bucket
  bucket = aws_s3_bucket.site.id
  policy = data.aws_iam_policy_document.anyone.json
}

data "aws_iam_policy_document" "merges_unknown" {
  source_policy_documents = [data.aws_iam_policy_document.anyone.json]
  statement {
    actions   = ["s3:ListBucket"]
    resources = [aws_s3_bucket.site.arn]
  }
}

resource "aws_s3_bucket_policy" "merges_unknown" { # warning unknown-policy
  bucket = aws_s3_bucket.site.id
  policy = data.aws_iam_policy_document.merges_unknown.json
}

data "aws_iam_policy_document" "merges_admin" {
  source_policy_documents = [jsonencode({ Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })]
  statement {
    actions   = ["s3:ListBucket"]
    resources = [aws_s3_bucket.site.arn]
  }
}

resource "aws_iam_policy" "merges_admin" { # error wildcard-iam
  policy = data.aws_iam_policy_document.merges_admin.json
}

data "aws_iam_policy_document" "organisation" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["${aws_s3_bucket.site.arn}/*"]
    principals {
      type        = "*"
      identifiers = ["*"]
    }
    condition {
      test     = "StringEquals"
      variable = "aws:PrincipalOrgID"
      values   = ["o-acme"]
    }
  }
}

resource "aws_s3_bucket_policy" "organisation" {
  bucket = aws_s3_bucket.site.id
  policy = data.aws_iam_policy_document.organisation.json
}

resource "aws_s3_bucket_policy" "unknown" { # warning unknown-policy
  bucket = aws_s3_bucket.site.id
  policy = jsonencode({ Statement = [{ Effect = "Deny", Principal = "*", Action = "s3:*", Resource = aws_s3_bucket.site.arn }] })
}

resource "aws_iam_policy" "admin" { # error wildcard-iam
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })
}

resource "aws_iam_policy" "describe" {
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ec2:Describe*", Resource = "*" }] })
}

resource "aws_iam_role" "anyone" { # error wildcard-trust
  assume_role_policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "*" } }] })
}

resource "aws_iam_role" "service" {
  assume_role_policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "eks.amazonaws.com" } }] })
}

resource "aws_security_group" "ssh" { # error open-security-group
  ingress {
    protocol    = "tcp"
    from_port   = 22
    to_port     = 22
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_security_group" "web" {
  ingress {
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = ["0.0.0.0/0"]
  }
  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_security_group_rule" "database" { # error open-security-group
  security_group_id = aws_security_group.web.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 5432
  to_port           = 5432
  ipv6_cidr_blocks  = ["::/0"]
}

resource "aws_vpc_security_group_ingress_rule" "all" { # error open-security-group
  security_group_id = aws_security_group.web.id
  ip_protocol       = "-1"
  cidr_ipv4         = "0.0.0.0/0"
}

resource "aws_vpc_security_group_ingress_rule" "untagged" { # error required-tags
  provider          = aws.bare
  security_group_id = aws_security_group.web.id
  ip_protocol       = "-1"
  cidr_ipv4         = "10.0.0.0/8"
}

resource "aws_db_instance" "plain" { # error no-encryption
  instance_class = "db.t3.micro"
  engine         = "postgres"
}

resource "aws_db_instance" "replica" {
  instance_class      = "db.t3.micro"
  replicate_source_db = aws_db_instance.plain.identifier
}

resource "aws_rds_cluster" "plain" { # error no-encryption
  engine = "aurora-postgresql"
}

resource "aws_efs_file_system" "plain" { # error no-encryption
}

resource "aws_efs_file_system" "encrypted" {
  encrypted = true
}

resource "aws_ebs_volume" "plain" { # error no-encryption
  availability_zone = "us-east-1a"
  size              = 1
  encrypted         = false
}

resource "aws_ebs_volume" "account_default" {
  availability_zone = "us-east-1a"
  size              = 1
}

resource "aws_lb_listener" "plain" { # error plain-http
  load_balancer_arn = terraform_data.later.id
  port              = 80
  protocol          = "HTTP"
  default_action {
    type             = "forward"
    target_group_arn = terraform_data.later.id
  }
}

resource "aws_lb_listener" "plain_by_default" { # error plain-http
  load_balancer_arn = terraform_data.later.id
  port              = 80
  default_action {
    type             = "forward"
    target_group_arn = terraform_data.later.id
  }
}

resource "aws_lb_listener" "secure_by_default" {
  load_balancer_arn = terraform_data.later.id
  port              = 443
  certificate_arn   = terraform_data.later.id
  default_action {
    type             = "forward"
    target_group_arn = terraform_data.later.id
  }
}

resource "aws_lb_listener" "redirect" {
  load_balancer_arn = terraform_data.later.id
  port              = 80
  protocol          = "HTTP"
  default_action {
    type = "redirect"
    redirect {
      protocol    = "HTTPS"
      status_code = "HTTP_301"
    }
  }
}

resource "aws_eks_cluster" "default" { # error public-eks
  name     = "default"
  role_arn = aws_iam_role.service.arn
  vpc_config {
    subnet_ids = ["subnet-1", "subnet-2"]
  }
}

resource "aws_eks_cluster" "office" {
  name     = "office"
  role_arn = aws_iam_role.service.arn
  vpc_config {
    subnet_ids          = ["subnet-1", "subnet-2"]
    public_access_cidrs = ["${terraform_data.later.id}/32"]
  }
}

resource "aws_launch_template" "old" { # error imdsv1
  metadata_options {
    http_tokens = "optional"
  }
}

resource "aws_instance" "image_default" { # warning imds-default
  ami           = "ami-12345678"
  instance_type = "t3.micro"
}

resource "aws_iam_role_policy_attachment" "admin" { # error admin-policy
  role       = aws_iam_role.service.name
  policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
}

resource "aws_db_instance" "public" { # error public-database
  instance_class      = "db.t3.micro"
  engine              = "postgres"
  storage_encrypted   = true
  publicly_accessible = true
}

resource "aws_kms_key" "open" { # error public-policy
  policy = jsonencode({ Statement = [{ Effect = "Allow", Principal = { AWS = "*" }, Action = "kms:Decrypt", Resource = "*" }] })
}

resource "aws_kms_key" "default_policy" {
}

resource "aws_sns_topic_policy" "open_later" { # error public-policy
  arn    = terraform_data.later.id
  policy = data.aws_iam_policy_document.anyone.json
}

data "aws_iam_policy_document" "one_source" {
  statement {
    actions = ["sqs:SendMessage"]
    principals {
      type        = "*"
      identifiers = ["*"]
    }
    condition {
      test     = "ArnEquals"
      variable = "aws:SourceArn"
      values   = [aws_s3_bucket.site.arn]
    }
  }
}

resource "aws_sqs_queue_policy" "one_source" {
  queue_url = terraform_data.later.id
  policy    = data.aws_iam_policy_document.one_source.json
}

data "aws_iam_policy_document" "any_token" {
  statement {
    actions = ["sts:AssumeRoleWithWebIdentity"]
    principals {
      type        = "Federated"
      identifiers = [terraform_data.later.id]
    }
  }
}

resource "aws_iam_role" "any_token" { # error open-federation
  assume_role_policy = data.aws_iam_policy_document.any_token.json
}

data "aws_iam_policy_document" "one_service_account" {
  statement {
    actions = ["sts:AssumeRoleWithWebIdentity"]
    principals {
      type        = "Federated"
      identifiers = [terraform_data.later.id]
    }
    condition {
      test     = "StringEquals"
      variable = "${terraform_data.later.id}:sub"
      values   = ["system:serviceaccount:jobs:worker"]
    }
  }
}

resource "aws_iam_role" "one_service_account" {
  assume_role_policy = data.aws_iam_policy_document.one_service_account.json
}
