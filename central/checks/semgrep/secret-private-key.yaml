rules:
  - id: secret-private-key
    languages: [hcl]
    severity: ERROR
    message: a private key is written in the code
    metadata:
      fix: Replace the key, and keep the new one in Secrets Manager.
    pattern-regex: '-----BEGIN [A-Z ]*PRIVATE KEY-----(\s|\\n)+[A-Za-z0-9+/]{16}'
