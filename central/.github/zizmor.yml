rules:
  unpinned-uses:
    config:
      policies:
        # A file cannot name its own commit, AWS trusts this ref, and a fix must reach every team at once.
        "__REPO__/*": ref-pin
        "*": hash-pin
