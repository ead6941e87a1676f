package gateway

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A renamed origin is plain HTTP, where a browser drops a cookie that is Secure
// or whose name says so. And since a port is part of our name, each cookie gets a
// domain, through which the other ports of its host have it as they would have.

// disguise goes before a name that only a secure origin may use.
const disguise = "hb."

var (
	secureName    = regexp.MustCompile(`(?i)^\s*(__(?:secure|host|http)-)`)
	disguisedName = regexp.MustCompile(`(?i)(^|;\s*)hb\.(__(?:secure|host|http)-)`)
)

func cookieHeaderForCaller(header string) string {
	if !strings.Contains(header, disguise) {
		return header
	}
	return disguisedName.ReplaceAllString(header, "$1$2")
}

// setCookieForBrowser works on the text, as net/http would drop what it finds invalid.
func (o *origin) setCookieForBrowser(line string) string {
	parts := strings.Split(line, ";")
	kept, domain := []string{secureName.ReplaceAllString(parts[0], disguise+"$1")}, ""
	for _, attribute := range parts[1:] {
		name, value, _ := strings.Cut(strings.ToLower(attribute), "=")
		switch name, value = strings.TrimSpace(name), strings.TrimSpace(value); {
		case name == "domain":
			domain = value
		case name != "secure" && name != "partitioned" && (name != "samesite" || value != "none"):
			kept = append(kept, attribute)
		}
	}
	if domain = o.domainForBrowser(domain); domain != "" {
		kept = append(kept, " Domain="+domain)
	}
	return strings.Join(kept, ";")
}

// domainForBrowser translates a cookie's domain, where "" is o's host. A foreign
// one stays, for the browser to refuse.
func (o *origin) domainForBrowser(domain string) string {
	host := o.real.Hostname()
	below, within := strings.CutSuffix("."+host, "."+cmp.Or(strings.Trim(domain, ".[]"), host))
	if !within {
		return domain
	}
	if shown := strings.TrimPrefix("."+o.domain, below); shown != nameSuffix && o.domain != "" {
		return shown
	}
	return ""
}

// CookieForBrowser returns the name and domain under which the browser keeps a
// cookie of the page at address, or one whose domain is another exposed host's.
// If renamed is set, it can be neither Secure nor SameSite=None.
func (s *Session) CookieForBrowser(address, name, domain string) (shownName, shownDomain string, renamed bool) {
	if s == nil {
		return name, domain, false
	}
	o, origins := s.originOf(address), s.names.Load().origins
	owns := func(o *origin) bool { return strings.HasSuffix("."+o.real.Hostname(), "."+strings.Trim(domain, ".[]")) }
	if domain != "" && (o == nil || !owns(o)) {
		// A local browser may well know that host by its own name.
		if i := slices.IndexFunc(origins, owns); i >= 0 && s.gateway.opts.Mode != Local {
			o = origins[i]
		}
	}
	if o == nil || !o.renamed() {
		return name, domain, false
	}
	if shownDomain = o.domainForBrowser(domain); shownDomain == "" && domain != "" {
		shownDomain = o.shown.Hostname()
	}
	return secureName.ReplaceAllString(name, disguise+"$1"), shownDomain, true
}

// CookieForCaller undoes [Session.CookieForBrowser]. secure is set if the name demands it.
func (s *Session) CookieForCaller(address, name, domain string) (realName, realDomain string, secure bool) {
	if s == nil {
		return name, domain, false
	}
	origins, bare := s.names.Load().origins, strings.Trim(domain, ".[]")
	if here := s.originOf(address); here != nil { // On a LAN, all have one host.
		origins = append([]*origin{here}, origins...)
	}
	realName = cookieHeaderForCaller(name)
	for _, o := range origins {
		below, within := strings.CutSuffix("."+o.domain, "."+bare)
		switch {
		case !o.renamed() || bare == "":
		case bare == o.domain || bare == o.shown.Hostname():
			return realName, o.real.Hostname(), realName != name
		case within:
			return realName, strings.TrimPrefix("."+o.real.Hostname(), below), realName != name
		}
	}
	return name, domain, false
}
