rules:
  - id: iam-administrator-access
    languages: [hcl]
    severity: WARNING
    message: this attaches AdministratorAccess
    metadata:
      fix: Attach a policy with only the actions that are needed.
    pattern-either:
      - pattern: |
          resource "aws_iam_role_policy_attachment" $NAME {
            ...
            policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
            ...
          }
      - pattern: |
          resource "aws_iam_user_policy_attachment" $NAME {
            ...
            policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
            ...
          }
      - pattern: |
          resource "aws_iam_group_policy_attachment" $NAME {
            ...
            policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
            ...
          }
