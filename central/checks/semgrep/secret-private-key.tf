locals {
  # ruleid: secret-private-key
  private = "-----BEGIN PRIVATE KEY-----\nThisIsNotARealKey"
}

locals {
  # ok: secret-private-key
  public = "-----BEGIN PUBLIC KEY-----\nThisIsNotARealKey"
}
