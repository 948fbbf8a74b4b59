package aws

deny contains finding("required-tags", resource, sprintf("lacks required tags: %s", [concat(", ", missing)]), tags_fix) if {
	some [resource, missing] in short_of_tags
	not may_gain_tags(resource)
}

warn contains finding("required-tags", resource, fault, "Write the tags with values that are known during the plan.") if {
	some [resource, missing] in short_of_tags
	may_gain_tags(resource)
	fault := sprintf("has tags that are unknown until the apply, so these cannot be checked: %s", [concat(", ", missing)])
}

tags_fix := "Add them to the resource's tags, or to the provider's default_tags."

short_of_tags := [[resource, missing] |
	some resource in changed
	is_taggable(resource)
	missing := [tag | some tag in data.settings.required_tags; not has_tag(resource, tag)]
	missing != []
]

is_taggable(resource) if _ = resource.change.after.tags_all

is_taggable(resource) if resource.change.after_unknown.tags_all

has_tag(resource, tag) if {
	some argument in ["tags_all", "tags"]
	not resource.change.after[argument][tag] in {"", null}
	resource.change.after[argument][tag]
}

has_tag(resource, tag) if {
	some argument in ["tags_all", "tags"]
	resource.change.after_unknown[argument][tag] == true
}

# The provider leaves tags_all unknown when one value is unknown, and also when there are no tags at all.
has_tag(resource, tag) if {
	resource.change.after_unknown.tags_all == true
	value := default_tags(resource).constant_value[tag]
	not value in {"", null}
}

may_gain_tags(resource) if resource.change.after_unknown.tags == true

may_gain_tags(resource) if {
	resource.change.after_unknown.tags_all == true
	tags := default_tags(resource)
	not tags.constant_value
}

default_tags(resource) := input.configuration.provider_config[block(resource).provider_config_key].expressions.default_tags[0].tags
