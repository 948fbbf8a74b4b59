rules:
  - id: security-group-open-all-traffic
    languages: [hcl]
    severity: ERROR
    message: every protocol and port is open to the internet
    metadata:
      fix: Allow only the ports that the service needs.
    patterns:
      - pattern-either:
          - patterns:
              - pattern-inside: |
                  resource "aws_security_group" $NAME {
                    ...
                  }
              - pattern-either:
                  - pattern: |
                      ingress {
                        ...
                        protocol = $PROTOCOL
                        ...
                        cidr_blocks = [..., "0.0.0.0/0", ...]
                        ...
                      }
                  - pattern: |
                      ingress {
                        ...
                        protocol = $PROTOCOL
                        ...
                        ipv6_cidr_blocks = [..., "::/0", ...]
                        ...
                      }
          - pattern: |
              resource "aws_security_group_rule" $NAME {
                ...
                type = "ingress"
                ...
                protocol = $PROTOCOL
                ...
                cidr_blocks = [..., "0.0.0.0/0", ...]
                ...
              }
          - pattern: |
              resource "aws_security_group_rule" $NAME {
                ...
                type = "ingress"
                ...
                protocol = $PROTOCOL
                ...
                ipv6_cidr_blocks = [..., "::/0", ...]
                ...
              }
          - pattern: |
              resource "aws_vpc_security_group_ingress_rule" $NAME {
                ...
                ip_protocol = $PROTOCOL
                ...
                cidr_ipv4 = "0.0.0.0/0"
                ...
              }
          - pattern: |
              resource "aws_vpc_security_group_ingress_rule" $NAME {
                ...
                ip_protocol = $PROTOCOL
                ...
                cidr_ipv6 = "::/0"
                ...
              }
      - metavariable-regex:
          metavariable: $PROTOCOL
          regex: '(?i)^"?(-1|all)"?$'
