package doctor

import "testing"

func TestTheIssuerMustBeTheServers(t *testing.T) {
	const own, residency = "https://git.acme.example/_services/token", "https://token.actions.acme.ghe.com"
	issuer := func(address string) string { return `issuer: "` + address + `",` }
	for _, c := range []struct {
		site
		want []string
	}{
		{},
		{site{pipeline: issuer(own)}, []string{"Set pipeline.issuer to https://token.actions.githubusercontent.com,"}},
		{site{host: "git.acme.example", version: "3.19.0"}, []string{"Set pipeline.issuer to " + own}},
		{site{host: "git.acme.example", version: "3.19.0", pipeline: issuer(own)}, nil},
		{site{host: "acme.ghe.com"}, []string{"Set pipeline.issuer to " + residency}},
		{site{host: "acme.ghe.com", pipeline: issuer(residency)}, nil},
		{site{pipeline: issuer("https://token.actions.githubusercontent.com/acme")}, []string{"warning: could not check that the issuer ends in /acme"}},
	} {
		wantFound(t, c.host+" "+c.pipeline, c.findings(t, Issuer), c.want...)
	}
}
