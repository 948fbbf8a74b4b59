package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/records"
)

func (c *checker) published(ctx context.Context, t *task) {
	local := c.Registry
	account := c.accounts.enter(local.Pipeline.Account, t)
	if account == nil {
		return
	}
	store := records.Open(account.config, local.Pipeline.Bucket)
	at := diag.Place{File: store.Address(records.RegistryKey)}
	published, err := store.Published(ctx)
	if refusal, ok := errors.AsType[diag.Diagnostic](err); ok {
		t.add(refusal.WithFix("Use the release of rpp that pipeline.release names. If nothing is published, run `rpp registry publish`."))
		return
	} else if err != nil {
		t.notChecked(at, "the published registry", err,
			"Use the current rpp, with credentials that may read it and decrypt with "+records.KeyAlias+". If it is damaged, publish it again.")
		return
	}
	theirs := published.Registry
	changed := slices.Concat(
		differing("", map[string]json.RawMessage{"pipeline": canonical(local.Pipeline)}, map[string]json.RawMessage{"pipeline": canonical(theirs.Pipeline)}),
		differing("repository ", local.Repos, theirs.Repos),
		differing("team ", local.Teams, theirs.Teams),
		differing("workspace ", local.Workspaces, theirs.Workspaces),
		differing("pattern ", local.Patterns, theirs.Patterns),
		differing("rule ", c.Rules, published.Rules),
	)
	if len(changed) > 0 {
		t.add(diag.Errorf(at, "the published registry differs from this one in: %s", firstFew(changed)).
			WithFix("Pull the central repository. If they still differ, run `rpp registry publish`."))
	}
}

func differing[K ~string, V any](noun string, ours, theirs map[K]V) []string {
	var names []string
	keys := slices.AppendSeq(slices.Collect(maps.Keys(ours)), maps.Keys(theirs))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		a, inOurs := ours[key]
		b, inTheirs := theirs[key]
		if inOurs != inTheirs || !bytes.Equal(canonical(a), canonical(b)) {
			names = append(names, noun+string(key))
		}
	}
	return names
}

// canonical is a part of the registry as it is published. A rule file's line endings depend on the checkout.
func canonical(part any) json.RawMessage {
	if file, ok := part.([]byte); ok {
		part = bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n"))
	}
	text, _ := json.Marshal(part) // The registry's types always encode.
	return text
}
