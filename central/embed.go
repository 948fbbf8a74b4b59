package central

import "embed"

// Files is this folder. A word such as __REPO__ stands for a value of the registry. What is in starter/ is written
// once and is then the team's.
//
//go:embed all:*
var Files embed.FS
