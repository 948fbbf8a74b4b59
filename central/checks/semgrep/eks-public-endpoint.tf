# ruleid: eks-public-endpoint
resource "aws_eks_cluster" "bad_1" {
  vpc_config {
    subnet_ids = var.subnets
  }
}

# ruleid: eks-public-endpoint
resource "aws_eks_cluster" "bad_2" {
  vpc_config {
    subnet_ids             = var.subnets
    endpoint_public_access = true
  }
}

# ruleid: eks-public-endpoint
resource "aws_eks_cluster" "bad_3" {
  vpc_config {
    subnet_ids          = var.subnets
    public_access_cidrs = ["0.0.0.0/0"]
  }
}

# ok: eks-public-endpoint
resource "aws_eks_cluster" "good_1" {
  vpc_config {
    subnet_ids             = var.subnets
    endpoint_public_access = false
  }
}

# ok: eks-public-endpoint
resource "aws_eks_cluster" "good_2" {
  vpc_config {
    subnet_ids          = var.subnets
    public_access_cidrs = ["192.0.2.0/24"]
  }
}
