package doctor

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"
)

func policyOf(t *testing.T, statements string) []rule {
	t.Helper()
	rules, err := parsePolicy(`{"Statement":` + strings.ReplaceAll(statements, "'", `"`) + `}`)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func TestTrustIsComparedByMeaning(t *testing.T) {
	web := func(conditions string) string {
		return `{'Effect':'Allow','Principal':{'Federated':'p'},'Action':'sts:AssumeRoleWithWebIdentity','Condition':{` + conditions + `}}`
	}
	chain := func(principal, actions, more string) string {
		return `{'Effect':'Allow','Principal':` + principal + `,'Action':` + actions + more + `}`
	}
	const (
		entry   = `'arn:aws:iam::999999999999:role/entry'`
		actions = `['sts:AssumeRole','sts:SetSourceIdentity']`
	)
	oidc, hop := web(`'StringEquals':{'owner':'42','flow':['a@main','b@main']}`), chain(`{'AWS':[`+entry+`]}`, actions, "")
	for name, c := range map[string]struct {
		want, has      string
		wider, missing bool
	}{
		"order, case and a bare number": {want: oidc, has: web(`'StringLike':{'FLOW':['b@main','a@main']},'StringEquals':{'owner':42}`)},
		"split in two":                  {want: oidc, has: `[` + web(`'StringEquals':{'owner':'42','flow':'a@main'}`) + `,` + web(`'StringEquals':{'owner':'42','flow':'b@main'}`) + `]`},
		"a condition dropped":           {oidc, web(`'StringEquals':{'flow':['a@main','b@main']}`), true, false},
		"a wildcard":                    {oidc, web(`'StringEquals':{'owner':'42'},'StringLike':{'flow':'*@main'}`), true, false},
		"a literal star":                {oidc, web(`'StringEquals':{'owner':'42','flow':'*@main'}`), true, true},
		"a value added":                 {oidc, web(`'StringEquals':{'owner':['42','43'],'flow':['a@main','b@main']}`), true, false},
		"a value dropped":               {oidc, web(`'StringEquals':{'owner':'42','flow':'a@main'}`), false, true},
		"a condition added":             {oidc, web(`'StringEquals':{'owner':'42','flow':['a@main','b@main'],'actor':'x'}`), false, true},
		"IfExists":                      {oidc, web(`'StringEqualsIfExists':{'owner':'42'},'StringEquals':{'flow':['a@main','b@main']}`), true, false},
		"ForAllValues":                  {oidc, web(`'ForAllValues:StringEquals':{'owner':'42'},'StringEquals':{'flow':['a@main','b@main']}`), true, true},
		"any case":                      {oidc, web(`'StringEqualsIgnoreCase':{'flow':['A@main','b@main']},'StringEquals':{'owner':'42'}`), true, false},
		"negated":                       {oidc, web(`'StringNotEquals':{'owner':'42'},'StringEquals':{'flow':['a@main','b@main']}`), true, true},
		"the role by its ARN":           {want: hop, has: chain(`{'AWS':'999999999999'}`, `['STS:setsourceidentity','sts:AssumeRole']`, `,'Condition':{'ArnEquals':{'aws:PrincipalArn':`+entry+`}}`)},
		"the whole account":             {hop, chain(`{'AWS':'arn:aws:iam::999999999999:root'}`, actions, ""), true, false},
		"everyone":                      {hop, chain(`'*'`, `'sts:*'`, ""), true, false},
		"a service too":                 {hop, chain(`{'AWS':`+entry+`,'Service':'ec2.amazonaws.com'}`, actions, ""), true, false},
		"a role that has gone":          {hop, chain(`{'AWS':'AROAEXAMPLE'}`, actions, ""), true, true},
		"no source identity":            {hop, chain(`{'AWS':`+entry+`}`, `'sts:AssumeRole'`, ""), false, true},
		"NotAction":                     {hop, `{'Effect':'Allow','Principal':{'AWS':` + entry + `},'NotAction':'sts:TagSession'}`, true, false},
		"denied":                        {hop, strings.Replace(hop, "Allow", "Deny", 1), true, true},
		"an exception added to a denial": {
			`{'Effect':'Deny','Principal':'*','Action':'s3:*','Resource':'b/*','Condition':{'ArnNotEquals':{'k':['a']}}}`,
			`{'Effect':'Deny','Principal':'*','Action':'s3:*','Resource':'b/*','Condition':{'ArnNotLike':{'k':['a','b']}}}`, false, true,
		},
	} {
		want, has := policyOf(t, c.want), policyOf(t, c.has)
		if wider, missing := uncovered(has, want) != nil, uncovered(want, has) != nil; wider != c.wider || missing != c.missing {
			t.Errorf("%s: wider is %v and missing is %v", name, wider, missing)
		}
	}
}

func TestAPatternCoversOnlyWhatItMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters string) (text string) {
		for range random.IntN(5) {
			text += string(letters[random.IntN(len(letters))])
		}
		return text
	}
	for range 50_000 {
		p, q, text := word("ab*?"), word("ab*?"), word("ab")
		byP, _ := path.Match(p, text)
		byQ, _ := path.Match(q, text)
		if wildcards(p).covers(exactly(text)) != byP || byQ && !byP && wildcards(p).covers(wildcards(q)) || byP && byQ && !wildcards(p).mayOverlap(wildcards(q)) {
			t.Fatalf("%q and %q disagree with path.Match on %q", p, q, text)
		}
	}
}
