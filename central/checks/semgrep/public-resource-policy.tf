resource "aws_s3_bucket_policy" "bad_1" {
  policy = jsonencode({
    Statement = [
      # ruleid: public-resource-policy
      {
        Effect    = "Allow"
        Action    = "s3:GetObject"
        Principal = "*"
      },
    ]
  })
}

resource "aws_s3_bucket_policy" "good_1" {
  policy = jsonencode({
    Statement = [
      # ok: public-resource-policy
      {
        Effect    = "Deny"
        Action    = "s3:GetObject"
        Principal = "*"
      },
    ]
  })
}

resource "aws_s3_bucket_policy" "good_2" {
  policy = jsonencode({
    Statement = [
      # ok: public-resource-policy
      {
        Effect    = "Allow"
        Action    = "s3:GetObject"
        Principal = "*"
        Condition = { StringEquals = { "aws:PrincipalOrgID" = "o-example" } }
      },
    ]
  })
}

resource "aws_sqs_queue_policy" "written_as_json" {
  policy = jsonencode({
    "Statement" : [
      # ruleid: public-resource-policy
      {
        "Principal" : { "AWS" : "*" },
        "Effect" : "Allow",
        "Action" : "sqs:SendMessage",
      },
    ]
  })
}

resource "aws_sqs_queue_policy" "json_with_a_condition" {
  policy = jsonencode({
    "Statement" : [
      # ok: public-resource-policy
      {
        "Principal" : { "AWS" : "*" },
        "Effect" : "Allow",
        "Action" : "sqs:SendMessage",
        "Condition" : { "StringEquals" : { "aws:PrincipalOrgID" : "o-example" } }
      },
    ]
  })
}
