# Runs the rules that judge one argument. Each is an entry of `argument_rules`, or of `argument_advice`:
#
#   rule, fault   The id, and what is wrong.
#   arguments     Each as TYPE.ARGUMENT, with up to three nested blocks between the two.
#   bad           The values to report, or "unset" for an argument that is false, empty or left out.
#   good          What to set it to.
#   only_new      True if a resource that exists is spared, as when the fix would replace it.
#
# `is_exempt(rule, resource)` holds the exceptions.
package aws

deny contains found if {
	some entry in argument_rules
	some found in breaches(entry)
}

breaches(entry) := {finding(entry.rule, resource, entry.fault, sprintf("Set %s to %s.", [concat(".", path), entry.good])) |
	some argument in entry.arguments
	steps := split(argument, ".")
	path := array.slice(steps, 1, count(steps))
	some resource in changed_of_type[steps[0]]
	is_bad(resource, path, entry.bad)
	not is_spared(entry, resource)
}

changed_of_type := {type: resources |
	some type in {resource.type | some resource in changed}
	resources := [resource | some resource in changed; resource.type == type]
}

changed_among(types) := [resource | some type in types; some resource in changed_of_type[type]]

is_spared(entry, resource) if is_exempt(entry.rule, resource)

is_spared(entry, resource) if {
	entry.only_new
	not "create" in resource.change.actions
}

is_bad(resource, path, bad) if {
	is_set(bad)
	some value in values_at(resource.change.after, path)
	value in bad
}

is_bad(resource, path, "unset") if not has_value(resource, path)

has_value(resource, path) if {
	some value in values_at(resource.change.after, path)
	not value in {null, false, "", []}
}

has_value(resource, path) if waits_for(resource, path[0])

# The plan's configuration leaves out dynamic blocks, so it cannot say whether a nested argument is stated.
has_value(resource, path) if {
	count(path) > 1
	true in values_at(resource.change.after_unknown, path)
}

waits_for(resource, argument) if {
	resource.change.after_unknown[argument] == true
	is_stated(resource, argument)
}

# Rego has no recursion.
values_at(values, [a]) := [values[a]]

values_at(values, [a, b]) := [value | value := values[a][_][b]]

values_at(values, [a, b, c]) := [value | value := values[a][_][b][_][c]]

values_at(values, [a, b, c, d]) := [value | value := values[a][_][b][_][c][_][d]]

# A mistake in a document is for AWS to report.
decoded(text) := json.unmarshal(text) if {
	is_string(text)
	json.is_valid(text)
}
