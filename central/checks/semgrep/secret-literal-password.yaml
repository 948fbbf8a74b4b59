rules:
  - id: secret-literal-password
    languages: [hcl]
    severity: WARNING
    message: a password or a token is written in the code
    metadata:
      fix: Change it. Let AWS manage it, or pass it through the registry's secrets.
    pattern-regex: '\b(\w*password|auth_token|secret_key|client_secret)[ \t]*=[ \t]*"[^"$/:\s]{6,}"'
