rules:
  - id: public-resource-policy
    languages: [hcl]
    severity: ERROR
    message: this statement lets anyone in, with no condition
    metadata:
      fix: Name the principals, or add a condition such as aws:SourceArn.
    patterns:
      - pattern-either:
          - pattern-inside: |
              resource "aws_s3_bucket" $NAME {
                ...
              }
          - pattern-inside: |
              resource "aws_s3_bucket_policy" $NAME {
                ...
              }
          - pattern-inside: |
              resource "aws_sqs_queue" $NAME {
                ...
              }
          - pattern-inside: |
              resource "aws_sqs_queue_policy" $NAME {
                ...
              }
          - pattern-inside: |
              resource "aws_sns_topic_policy" $NAME {
                ...
              }
          - pattern-inside: |
              resource "aws_kms_key" $NAME {
                ...
              }
          - pattern-inside: |
              resource "aws_ecr_repository_policy" $NAME {
                ...
              }
          - pattern-inside: |
              resource "aws_secretsmanager_secret_policy" $NAME {
                ...
              }
      # A key can be bare or quoted, and Semgrep tells = from : after it.
      - pattern-either:
          - pattern: '{..., $EFFECT = "Allow", ...}'
          - pattern: '{..., $EFFECT : "Allow", ...}'
      - metavariable-regex:
          metavariable: $EFFECT
          regex: '^"?Effect"?$'
      - pattern-either:
          - pattern: '{..., $PRINCIPAL = $WHO, ...}'
          - pattern: '{..., $PRINCIPAL : $WHO, ...}'
      - metavariable-regex:
          metavariable: $PRINCIPAL
          regex: '^"?Principal"?$'
      - metavariable-regex:
          metavariable: $WHO
          regex: '(?s)^("\*"$|\{.*\bAWS"?\s*[=:]\s*(\[[^\]]*)?"\*")'
      - pattern-not: '{..., Condition = $CONDITION, ...}'
      - pattern-not: '{..., Condition : $CONDITION, ...}'
      - pattern-not: '{..., "Condition" = $CONDITION, ...}'
      - pattern-not: '{..., "Condition" : $CONDITION, ...}'
