package gateway

import (
	"slices"
	"strings"
)

// A policy is one Content Security Policy: its directives, each a name and its sources.
type policy [][]string

func parsePolicy(text string) (p policy) {
	for directive := range strings.SplitSeq(text, ";") {
		if words := strings.Fields(directive); len(words) > 0 {
			p = append(p, words)
		}
	}
	return p
}

func (p policy) String() string {
	directives := make([]string, len(p))
	for i, words := range p {
		directives[i] = strings.Join(words, " ")
	}
	return strings.Join(directives, "; ")
}

func (p policy) index(name string) int {
	return slices.IndexFunc(p, func(words []string) bool { return strings.EqualFold(words[0], name) })
}

// allow adds source to a directive, unless that is absent or needless. One that
// default-src stood in for is made a copy of it, so that nothing else gains the source.
func (p *policy) allow(name, source string, needless func(sources []string) bool) {
	own := p.index(name)
	from := own
	if own < 0 {
		from = p.index("default-src")
	}
	if from < 0 || needless((*p)[from][1:]) {
		return
	}
	words := append([]string{name}, (*p)[from][1:]...)
	words = append(slices.DeleteFunc(words, func(word string) bool { return strings.EqualFold(word, "'none'") }), source)
	if own < 0 {
		*p = append(*p, words)
	} else {
		(*p)[own] = words
	}
}

func anyStartsWith(sources []string, prefixes ...string) bool {
	return slices.ContainsFunc(sources, func(source string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(source), prefix) })
	})
}

// allowsInline matters because a hash would switch 'unsafe-inline' off.
func allowsInline(sources []string) bool {
	return anyStartsWith(sources, "'unsafe-inline'") && !anyStartsWith(sources, "'nonce-", "'sha", "'strict-dynamic'")
}

func allowsSelf(sources []string) bool { return anyStartsWith(sources, "'self'") }

// amendPolicies lets the script of that hash run, if one is given, and reach
// endpoint. They allow and forbid the page what they did.
func amendPolicies(text, hash, endpoint string) string {
	policies := strings.Split(text, ",")
	for i, each := range policies {
		p := parsePolicy(each)
		before := p.String()
		if hash != "" {
			if p.index("script-src-elem") >= 0 {
				p.allow("script-src-elem", hash, allowsInline)
			}
			p.allow("script-src", hash, allowsInline)
		}
		p.allow("connect-src", endpoint, allowsSelf)
		if upgrade := p.index("upgrade-insecure-requests"); upgrade >= 0 { // Our names have no https.
			p = slices.Delete(p, upgrade, upgrade+1)
		}
		if after := p.String(); after != before {
			policies[i] = after
		}
	}
	return strings.Join(policies, ",")
}
