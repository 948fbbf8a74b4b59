package render

// SelfTestLine is one check of the self-test.
type SelfTestLine struct {
	Name   string
	Passed bool
	// Text is what was found, and Fix what to do about a failure.
	Text, Fix string
}

// SelfTest is its job's summary.
func SelfTest(lines []SelfTestLine) string {
	headline := "✅ The self-test passed"
	var items []string
	for _, line := range lines {
		item := "✅ "
		if !line.Passed {
			headline, item = "❌ The self-test failed, and changed nothing", "❌ "
		}
		if item += prose(line.Name + ": " + line.Text); line.Fix != "" {
			item += " **Fix:** " + prose(line.Fix)
		}
		items = append(items, item)
	}
	return "### " + headline + "\n\n" + bullets("", items, 1000)
}
