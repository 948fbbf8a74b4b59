# ruleid: cloudfront-plain-http
resource "aws_cloudfront_distribution" "bad_1" {
  default_cache_behavior {
    viewer_protocol_policy = "allow-all"
  }
}

# ok: cloudfront-plain-http
resource "aws_cloudfront_distribution" "good_1" {
  default_cache_behavior {
    viewer_protocol_policy = "redirect-to-https"
  }
}
