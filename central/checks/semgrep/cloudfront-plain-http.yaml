rules:
  - id: cloudfront-plain-http
    languages: [hcl]
    severity: WARNING
    message: this distribution serves plain HTTP
    metadata:
      fix: Set viewer_protocol_policy to redirect-to-https.
    pattern-either:
      - pattern: |
          resource "aws_cloudfront_distribution" $NAME {
            ...
            default_cache_behavior {
              ...
              viewer_protocol_policy = "allow-all"
              ...
            }
            ...
          }
      - pattern: |
          resource "aws_cloudfront_distribution" $NAME {
            ...
            ordered_cache_behavior {
              ...
              viewer_protocol_policy = "allow-all"
              ...
            }
            ...
          }
