locals {
  # ruleid: secret-aws-access-key
  key = "AKIAIOSFODNN7EXAMPLE"
}

locals {
  # ok: secret-aws-access-key
  region = "ASIA"
}
