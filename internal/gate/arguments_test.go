package gate

import (
	"fmt"
	"strings"
	"testing"
)

func TestCommandsWithArguments(t *testing.T) {
	for want, bodies := range map[string][]string{
		"destroy [app]":       {"rpp destroy app", "`Rpp destroy App`.", "rpp destroy app\nWe moved to the new cluster."},
		"replace [app]":       {"rpp replace app a_b.c\nIt has a bad disk."},
		"emergency [app dns]": {"rpp emergency dns app\nrpp apply app was refused, and dns is down.", "rpp emergency app dns\napp only serves errors"},
		"unknown-workspace":   {"rpp destroy prod", "rpp replace prod a_b.c", "rpp emergency app now\nIt is down."},
		"bad-command": {
			"rpp destroy", "rpp destroy app dns", "rpp destroy app a_b.c", "rpp destroy app\na_b.c", "rpp destroy app\nand dns", "rpp dsetroy app",
			"rpp destroys app", "rpp destroy -auto-approve", "rpp replace", "rpp replace app", "rpp replace a_b.c", "rpp replace app dns a_b.c",
			"rpp replace app -target=a_b.c", "rpp replace app a_b.c -destroy", "rpp replace app a_b.c;id", "rpp replace app a_b.c[x]",
			"rpp replace app a_b.*", "rpp replace app a_b.c[*]", `rpp replace app a_b.c["${x}"]`, "rpp replace app a_b.c[1e999999]", "rpp replace app a_b.c[0.5]",
			"rpp replace app a_b.c\n- a_b.d", "rpp replace app" + strings.Repeat(" a_b.c", maxAddresses+1), "rpp merge",
			"rpp emergency\nIt is down.", "rpp emergency app", "rpp emergency app\n \n<!-- why -->", "rpp emergency app\ndns", "rpp emergency app\n...",
			"rpp emergency app\nrpp apply dns", "```\nrpp emergency app\n```", "It is down.\nrpp emergency app",
		},
		"talk": {
			"rpp destroy is too risky here", "rpp destroyed it", "rpp replied", "rpp replaces the bucket", "`rpp replace` would fix that",
			"rpp emergency should be our last resort", "Try rpp destroy app",
		},
	} {
		for _, body := range bodies {
			if got := reading(t, body); got != want {
				t.Errorf("%q: got %s, want %s", body, got, want)
			}
		}
	}
}

func TestAddressesAreParsed(t *testing.T) {
	for body, want := range map[string]string{
		"RPP Replace APP a_b.Web, `a_b.c[00]` a_b.Web.":              `[a_b.Web a_b.c[0]]`,
		"`rpp replace app module.a[\"X  y, z.\"].a_b.c[0]`":          `[module.a["X  y, z."].a_b.c[0]]`,
		"```\r\nrpp replace app a_b.c[“x y”] 'a_b.d[\"1\"]'\r\n```":  `[a_b.c["x y"] a_b.d["1"]]`,
		"rpp replace app a_b.c[\"`**a**` \\\"] $1 $${b} \\u0041\"] ": "[a_b.c[\"`**a**` \\\"] $1 $${b} A\"]]",
	} {
		command, refusals := ParseCommand(Comment{Body: body}, registered)
		if got := fmt.Sprint(command.Addresses); got != want {
			t.Errorf("%q: got %s and %v, want %s", body, got, refusals, want)
		}
	}
}

func TestAReasonStaysAsTyped(t *testing.T) {
	for body, want := range map[string]string{
		"\r\nrpp emergency app\r\n\r\nThe  Queue is full.<!-- x -->\r\n\r\n- INC-1\r\n": "The  Queue is full.\n\n- INC-1",
		"rpp emergency app\na" + strings.Repeat("é", maxReasonBytes):                    "a" + strings.Repeat("é", maxReasonBytes/2-1) + "…",
	} {
		if command, refusals := ParseCommand(Comment{Body: body}, registered); command.Reason != want {
			t.Errorf("got %q and %v, want %q", command.Reason, refusals, want)
		}
	}
}
