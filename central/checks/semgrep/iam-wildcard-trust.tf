resource "aws_iam_role" "bad_1" {
  assume_role_policy = jsonencode({
    Statement = [
      # ruleid: iam-wildcard-trust
      {
        Effect    = "Allow"
        Action    = "sts:AssumeRole"
        Principal = { AWS = "*" }
      },
    ]
  })
}

resource "aws_iam_role" "good_1" {
  assume_role_policy = jsonencode({
    Statement = [
      # ok: iam-wildcard-trust
      {
        Effect    = "Allow"
        Action    = "sts:AssumeRole"
        Principal = { Service = "ec2.amazonaws.com" }
      },
    ]
  })
}

resource "aws_iam_role" "good_2" {
  assume_role_policy = jsonencode({
    Statement = [
      # ok: iam-wildcard-trust
      {
        Effect    = "Allow"
        Action    = "sts:AssumeRole"
        Principal = { AWS = "*" }
        Condition = { StringEquals = { "aws:PrincipalOrgID" = "o-example" } }
      },
    ]
  })
}
