# ruleid: iam-administrator-access
resource "aws_iam_role_policy_attachment" "bad_1" {
  role       = "app"
  policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
}

# ok: iam-administrator-access
resource "aws_iam_role_policy_attachment" "good_1" {
  role       = "app"
  policy_arn = "arn:aws:iam::aws:policy/ReadOnlyAccess"
}
