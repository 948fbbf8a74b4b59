resource "aws_iam_policy" "bad_1" {
  policy = jsonencode({
    Statement = [
      # ruleid: iam-wildcard-action
      {
        Effect   = "Allow"
        Action   = "*"
        Resource = "*"
      },
    ]
  })
}

data "aws_iam_policy_document" "bad_2" {
  # ruleid: iam-wildcard-action
  statement {
    actions   = ["*"]
    resources = ["*"]
  }
}

resource "aws_iam_policy" "good_1" {
  policy = jsonencode({
    Statement = [
      # ok: iam-wildcard-action
      {
        Effect   = "Deny"
        Action   = "*"
        Resource = "*"
      },
    ]
  })
}

resource "aws_iam_policy" "good_2" {
  policy = jsonencode({
    Statement = [
      # ok: iam-wildcard-action
      {
        Effect   = "Allow"
        Action   = ["ec2:Describe*"]
        Resource = "*"
      },
    ]
  })
}

data "aws_iam_policy_document" "good_3" {
  # ok: iam-wildcard-action
  statement {
    effect    = "Deny"
    actions   = ["*"]
    resources = ["*"]
  }
}

resource "aws_iam_policy" "written_as_json" {
  policy = jsonencode({
    "Statement" : [
      # ruleid: iam-wildcard-action
      {
        "Action" : ["*"],
        "Effect" : "Allow",
        "Resource" : "*"
      },
    ]
  })
}

resource "aws_iam_policy" "every_resource" {
  # ok: iam-wildcard-action
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "s3:ListAllMyBuckets", Resource = "*" }] })
}
