terraform {
  required_version = ">= 1.10"

  backend "s3" {
    bucket = "acme-tfstate"
    key    = "shop.tfstate"
    region = "us-east-1"
  }
}

# terraform_data needs no provider, so this example downloads none.
resource "terraform_data" "database" {
  input = "orders"
}
