package change

import (
	"fmt"
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	for _, c := range []struct {
		secrets    []string
		text, want string
	}{
		{[]string{"hunter2"}, "a hunter2 b\n", "a * b\n"},
		{[]string{"abc123", "123ghi"}, "abc123ghi.", "*."},
		{[]string{"hunter2"}, "xhunter2x", "x*x"},
		{[]string{"swordfish"}, "pg://me:swordfish@db swordfishes my-swordfish", "pg://me:*@db swordfishes my-swordfish"},
		{[]string{"swordfish"}, `x = "a\nswordfish"`, `x = "a\n*"`},
		{[]string{"value"}, `Invalid value for value_wo = "value"`, `Invalid value for value_wo = *`},
		{[]string{"ingress", "admin_cidr_block"}, "  + ingress {\n  + admin_cidr_blocks = \"ingress\"", "  + ingress {\n  + admin_cidr_blocks = \"*\""},
		{[]string{"to be or not to be"}, "it said to\nbe or not\nto be, twice", "it said *\n*\n*, twice"},
		{
			[]string{`{"engine":"postgres","username":"admin","port":5432,"region":"eu-west-1","password":"admin1","pin":5433,"user":"orders"}`},
			`"postgres" "admin" 5432 eu-west-1 admin_cidr admin1 5433 "orders" orders-db`, `"postgres" "admin" 5432 eu-west-1 admin_cidr * * "*" orders-db`,
		},
		{[]string{`{"password":"postgres"}`}, `          - password = "postgres" # aurora-postgresql`, `          - password = * # aurora-postgresql`},
		{
			[]string{`{"acme":"admin","b c":{"zone_x":true}}`},
			"          - acme = \"admin\"\n          + acme = \"other\"\n      + acme = \"admin\"\n          - \"b c\" = {\n              - zone_x = true\n",
			"          - * = \"admin\"\n          + acme = \"other\"\n      + acme = \"admin\"\n          - * = {\n              - * = true\n",
		},
		{[]string{`{"acme":"k-12345"}`}, `got {"acme":"k-12345","x":1}`, `got {*"*","x":1}`},
		{[]string{"731", "443", "1"}, `a = 731, b = 7310, port = 443, n = 1`, `a = *, b = 7310, port = 443, n = 1`},
		{[]string{"{}", "[]"}, `x = "{}"`, `x = "{}"`},
		{[]string{"a", "to", ""}, `add to x = "a" -> "to"`, `add to x = * -> *`},
		{[]string{`say "hi" \o/`}, `x = "say \"hi\" \\o/"`, `x = "*"`},
		{[]string{"first\r\nab\r\n}\r\n"}, "    - first\n    - ab\n  }\n", "    - *\n    - *\n  }\n"},
		{[]string{`{"key":["inner"]}`}, `+ key = ["inner"]`, `+ key = ["*"]`},
		{[]string{"will be destroyed"}, "  # a.b[\"x y\"] will be destroyed\n x = \"will be destroyed\"", "  # a.b[\"x y\"] will be destroyed\n x = \"*\""},
		{[]string{"  # a.b will be destroyed"}, "  # a.b will be destroyed\n        # a.b will be destroyed\n", "  # a.b will be destroyed\n        *\n"},
		{[]string{"1 to destroy"}, "Plan: 0 to add, 1 to destroy.\n", "Plan: 0 to add, 1 to destroy.\n"},
		{[]string{"hunter2"}, `  # (imported from "hunter2")`, `  # (imported from "*")`},
	} {
		if got := strings.ReplaceAll(NewRedactor(c.secrets...).Redact(c.text), mask, "*"); got != c.want {
			t.Errorf("%q in %q: got %q", c.secrets, c.text, got)
		}
	}
	var none *Redactor
	if none.Add("text"); none.Redact("text") != "text" {
		t.Error("a nil redactor changed the text")
	}
}

func TestRedactErrors(t *testing.T) {
	failure := func(argument, values, detail string) string {
		return "Error: Invalid function argument\n\n   3:   a = cidrhost(" + argument + ", 1)\n    ├────\n    │ while calling cidrhost(prefix, hostnum)\n" +
			values + "\nInvalid value for \"prefix\" parameter: " + detail + "\n\nError: next\n"
	}
	const withheld, hidden, open = "(withheld, since it may quote a sensitive value)", "    │ local.x has a sensitive value\n", "    │ local.x is \"open\"\n"
	for text, want := range map[string]string{
		failure("local.x", "", "bad\nHUNTER2."):     failure("local.x", "", withheld),
		failure("local.x", hidden, "bad HUNTER2."):  failure("local.x", hidden, withheld),
		failure("local.x", "", "bad hunter2."):      failure("local.x", "", "bad "+mask+"."),
		failure("local.x", open, "bad open."):       failure("local.x", open, "bad open."),
		failure(`"open"`, "", "bad open."):          failure(`"open"`, "", "bad open."),
		`with a.b["acme"], with 1 attribute "acme"`: `with a.b["acme"], with 1 attribute ` + mask,
	} {
		if got := NewRedactor(`{"acme":"hunter2"}`).RedactErrors(text); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

// The engine shows the values of a failure that are not sensitive, and says nothing of the rest.
func TestErrorsThatShowOnlySomeValues(t *testing.T) {
	const (
		call = "   3:   a = [cidrsubnet(local.net, var.bits, 1), var.other]\n    ├────\n    │ while calling cidrsubnet(prefix, newbits, netnum)\n" +
			"    │ var.bits is 8\n%s\nCall to function \"cidrsubnet\" failed: invalid CIDR address: hunter2.\n"
		loop = "   3:   a = { for x in local.all : x => 1 }\n%s\nTwo different items produced the key \"hunter2\" in this 'for'\n"
	)
	for failure, shown := range map[string]string{call: "    │ local.net is \"hunter2\"\n", loop: "    ├────\n    │ x is \"hunter2\"\n"} {
		if got := NewRedactor().RedactErrors(fmt.Sprintf(failure, "")); strings.Contains(got, "hunter2") {
			t.Errorf("a sensitive value is left in\n%s", got)
		}
		if plain := fmt.Sprintf(failure, shown); NewRedactor().RedactErrors(plain) != plain {
			t.Errorf("something is withheld from\n%s", plain)
		}
	}
}

func TestIsRedactionOf(t *testing.T) {
	const original = "  # a.b will be destroyed\n  - x = \"one two three\"\n"
	for text, want := range map[string]bool{
		original: true,
		"  # a.b will be destroyed\n  - x = \"* two *\"\n":   true,
		"  # a.b will be destroyed\n  - x = \"* 2 *\"\n":     false,
		"  # a.b will be destroyed\n  + x = \"*\"\n":         false,
		"  # a.b will be destroyed\n  - x = \"*\" -> null\n": false,
		"  # a.b will be destroyed\n  - x = \"one two\n":     false,
		"  # a.b will be *\n  - x = \"one two three\"\n":     false,
		"  # a.b will be destroyed\n":                        false,
	} {
		if got := IsRedactionOf(strings.ReplaceAll(text, "*", mask), original); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

// BenchmarkRedact masks 10,000 secrets with a common start.
func BenchmarkRedact(b *testing.B) {
	redactor := NewRedactor()
	var text strings.Builder
	for i := range 10_000 {
		redactor.Add(fmt.Sprint("secret-", i))
		fmt.Fprintf(&text, "%s      + output = \"secret-%d\"\n", strings.Repeat("      + name   = \"an ordinary value\"\n", 10), i)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		redactor.Redact(text.String())
	}
}

func TestOfAProgramsDocumentOnlyTheSecretFieldsAreMasked(t *testing.T) {
	const built, other = `"{\"runtime\":\"python3.12\",\"env\":{\"token\":\"t-12345\"}}"`, `"{\"host\":\"db.internal\"}"`
	secrets := mustRead(t, `"prior_state":{"values":{"root_module":{"resources":[
		{"type":"external","values":{"result":{"plan":`+built+`,"word":"hunter2"}}},
		{"type":"terraform_remote_state","values":{"result":{"doc":`+other+`}}},
		{"type":"local_file","values":{"a":`+built+`,"b":`+other+`,"c":"hunter2"},"sensitive_values":{"a":true,"b":true,"c":true}}]}}}`).Secrets
	if got := NewRedactor(secrets...).Redact("python3.12 t-12345 db.internal hunter2"); got != "python3.12"+strings.Repeat(" "+mask, 3) {
		t.Errorf("got %q", got)
	}
}
