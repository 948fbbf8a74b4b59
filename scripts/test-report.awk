# Shortens the output of `go test -v` to each package's result, the failures, and each skipped test with its reason.

/^=== /            { test = $3; next }
/^ *--- PASS: /    { delete said[$3]; next }
/^ *--- SKIP: /    { skipped = skipped "  " $3 "\n" said[$3]; delete said[$3]; next }
/^ *--- FAIL: /    { printf "%s\n%s", $0, said[$3]; delete said[$3]; next }
/^(PASS$|\? )/     { next }
/^    / && test    { said[test] = said[test] $0 "\n"; next }

/^(ok  |FAIL)\t/ {
  # What is left was said by tests that a panic or a timeout cut short.
  for (name in said) {
    if ($1 == "FAIL") printf "--- UNFINISHED: %s\n%s", name, said[name]
    delete said[name]
  }
  if (skipped) report = report $2 "\n" skipped
  skipped = test = ""
}

{ print; fflush() }

END { if (report) printf "\nSkipped:\n%s", report }
