package aws

deny contains finding("stateful-deletion", resource, sprintf("would be %s, and its data lost", [fate(resource)]), fix) if {
	some resource in input.resource_changes
	resource.mode == "managed"
	"delete" in resource.change.actions
	resource.type in data.settings.stateful_types
	fix := "Use a moved block for a new name, or a removed block to keep it. If the data may go, ask the platform team for a waiver."
}

fate(resource) := "replaced" if "create" in resource.change.actions

else := "deleted"
