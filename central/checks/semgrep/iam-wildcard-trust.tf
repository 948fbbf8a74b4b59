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

resource "aws_iam_role" "written_as_json" {
  assume_role_policy = jsonencode({
    "Statement" : [
      # ruleid: iam-wildcard-trust
      {
        "Principal" : { "AWS" : "*" },
        "Effect" : "Allow",
        "Action" : "sts:AssumeRole",
      },
    ]
  })
}

resource "aws_iam_role" "json_with_a_condition" {
  assume_role_policy = jsonencode({
    "Statement" : [
      # ok: iam-wildcard-trust
      {
        "Principal" : { "AWS" : "*" },
        "Effect" : "Allow",
        "Action" : "sts:AssumeRole",
        "Condition" : { "StringEquals" : { "aws:PrincipalOrgID" : "o-example" } }
      },
    ]
  })
}

resource "aws_iam_role" "mixed_spellings" {
  # ruleid: iam-wildcard-trust
  assume_role_policy = jsonencode({ Statement = [{ Effect : "Allow", "Principal" = { AWS : ["111111111111", "*"] } }] })
}
