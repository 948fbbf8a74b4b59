// Package docs holds the one page of the manual that rpp carries with it.
package docs

import _ "embed" // For the page.

// DeveloperPage is the name of ForDevelopers, here and in a central repository's docs folder.
const DeveloperPage = "pull-requests.md"

// ForDevelopers is the page that every comment links to. It is read alone, so it links to no other.
//
//go:embed pull-requests.md
var ForDevelopers []byte
