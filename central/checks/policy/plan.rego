# What the rules share. They are one package because conftest reads the plan again for each.
package aws

# The resources that the plan creates, replaces or updates. One that it leaves alone is not judged.
changed := [resource |
	some resource in input.resource_changes
	resource.mode == "managed"
	{"create", "update"} & {action | some action in resource.change.actions} != set()
]

finding(rule, resource, fault, fix) := {
	"rule": rule,
	"address": resource.address,
	"msg": sprintf("%s %s", [resource.address, fault]),
	"fix": fix,
}

# The resource's block, as the plan's `configuration` gives it.
block(resource) := blocks[module_of(resource)][concat(".", [resource.type, resource.name])]

module_of(resource) := object.get(resource, "module_address", "")

blocks[address] := by_address if {
	some address in {module_of(resource) | some resource in changed}
	names := split(regex.replace(address, `\[(\d+|"([^"\\]|\\.)*")\]`, ""), ".")
	path := [step |
		some i, name in names
		i % 2 == 1
		some step in ["module_calls", name, "module"]
	]
	resources := object.get(input.configuration.root_module, array.concat(path, ["resources"]), [])
	by_address := {resource.address: resource | some resource in resources}
}

# A plan shows an argument as unknown both when it is left out and when it waits for another resource.
is_stated(resource, argument) if block(resource).expressions[argument]

as_list(value) := value if is_array(value)

else := [value]

everywhere := {"0.0.0.0/0", "::/0"}
