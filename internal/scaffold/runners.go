package scaffold

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

const hostedRunner = "ubuntu-24.04"

// runnerInput is passed only where there are runners. A team that has edited plan.yml or apply.yml keeps its own,
// which may lack that input, and GitHub would then start no run.
var runnerInput = regexp.MustCompile(`(?m)^ +runner: \$\{\{ matrix\.job\.runner \}\}\n|runner: "\$\{\{ matrix\.job\.runner \}\}", `)

// runnerExpressions gives a job's runs-on, and the name of the runner that this picks. The input only chooses: any
// other value gives GitHub's runner and no name, on which a job refuses a workspace that has one.
func runnerExpressions(runners map[registry.RunnerName][]string) (runsOn, chosen string) {
	if len(runners) == 0 {
		return hostedRunner, `""`
	}
	var labels, names []string
	for _, name := range slices.Sorted(maps.Keys(runners)) {
		list, _ := json.Marshal(runners[name]) // Strings always encode.
		labels = append(labels, fmt.Sprintf("inputs.runner == '%s' && '%s'", name, list))
		names = append(names, fmt.Sprintf("inputs.runner == '%s' && '%[1]s'", name))
	}
	return fmt.Sprintf(`${{ fromJSON(%s || '["%s"]') }}`, strings.Join(labels, " || "), hostedRunner), fmt.Sprintf("${{ %s || '' }}", strings.Join(names, " || "))
}
