# What the tests share.
package aws_test

import data.aws

resource_change(type, change) := {"address": sprintf("%s.x", [type]), "mode": "managed", "type": type, "name": "x", "change": change}

verdict(plan, advice) := rules if {
	chosen := object.union(settings, {"advice": advice})
	denied := aws.deny with input as plan with data.settings as chosen
	warned := aws.warn with input as plan with data.settings as chosen
	rules := array.concat([found.rule | some found in denied], [sprintf("warn %s", [found.rule]) | some found in warned])
}

advised(rule, level, type, values) := verdict({"resource_changes": [resource_change(type, {"actions": ["create"], "after": values})]}, {rule: level})

# The rule warns about the bad values, and nothing is said of the good ones.
advises(rule, type, bad, good) if {
	advised(rule, "warn", type, bad) == [sprintf("warn %s", [rule])]
	advised(rule, "warn", type, good) == []
}

denies(rule, type, bad, good) if {
	new(type, bad) == [rule]
	new(type, good) == []
}
