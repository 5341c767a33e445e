package egress

import (
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/liaison/liaison/shared/api"
)

const (
	// maxAddress is about what servers accept in a request line.
	maxAddress = 8 << 10
	// longPart is the length from which part of an address is taken for a key.
	// Route names are mostly shorter, and generated keys longer.
	longPart = 20
	// shortestKey is the length under which a value occurs in replies by chance.
	shortestKey = 8
	// Masked stands for a secret part in what Mask returns.
	Masked = "***"
)

// Normalize reads an http or https address as a person pastes it, and says
// nothing of whether it may be reached. Its *api.Error never quotes the input.
func Normalize(raw string) (*url.URL, error) {
	raw = strings.TrimFunc(raw, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) // Cf: the BOM and zero-width marks
	})
	if len(raw) > maxAddress {
		return nil, invalid("The address is longer than the limit of 8 KiB.")
	}
	if strings.ContainsFunc(raw, unicode.IsSpace) {
		return nil, invalid("The address has a space or a line break inside it. Paste it again in one piece.")
	}
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http"):
		return nil, invalid("That is not a web address. Give one that starts with https://.")
	case u.User != nil:
		return nil, invalid("The address has a user name or password in it. Take that out and give it as the connection's sign-in.")
	case strings.ContainsFunc(u.Host, func(r rune) bool { return r > unicode.MaxASCII }):
		return nil, invalid("The address has a host name with letters outside ASCII. Give its xn-- form.")
	}
	o := originOf(u)
	port, err := strconv.ParseUint(o.port, 10, 16)
	if err != nil || port == 0 {
		return nil, invalid("The address has a port that is not between 1 and 65535.")
	}
	o.port = strconv.FormatUint(port, 10)
	u.Host, u.Fragment, u.RawFragment, u.ForceQuery = o.authority(), "", "", false
	return u, nil
}

func invalid(message string) error { return &api.Error{Code: api.CodeInvalid, Message: message} }

type origin struct{ scheme, host, port string }

func originOf(u *url.URL) origin {
	o := origin{u.Scheme, strings.ToLower(u.Hostname()), u.Port()}
	if o.port == "" {
		o.port = o.defaultPort()
	}
	return o
}

func (o origin) defaultPort() string {
	if o.scheme == "http" {
		return "80"
	}
	return "443"
}

func (o origin) authority() string {
	return strings.TrimSuffix(net.JoinHostPort(o.host, o.port), ":"+o.defaultPort())
}

// Origin is an address's scheme, host and port in one spelling: lower case,
// and without a default port. It holds nothing secret.
func Origin(u *url.URL) string { return u.Scheme + "://" + originOf(u).authority() }

// SameOrigin reports whether two addresses have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool { return originOf(a) == originOf(b) }

// Mask is an address for display. It hides long path segments and every query
// value, since a key can go by any name.
func Mask(u *url.URL) string {
	segments := strings.Split(u.EscapedPath(), "/")
	for i, segment := range segments {
		if len(segment) >= longPart {
			segments[i] = Masked
		}
	}
	shown := Origin(u) + strings.Join(segments, "/")
	if u.RawQuery == "" {
		return shown
	}
	pairs := strings.Split(u.RawQuery, "&")
	for i, pair := range pairs {
		pairs[i] = Masked
		if name, _, ok := strings.Cut(pair, "="); ok && len(name) < longPart {
			pairs[i] = name + "=" + Masked
		}
	}
	return shown + "?" + strings.Join(pairs, "&")
}

// Secrets returns the parts of an address to scrub from replies, decoded. They
// are fewer than Mask hides: scrubbing the value of version=2024-11-05 would
// damage the app's data and protect nothing.
func Secrets(u *url.URL) []string {
	var secrets []string
	add := func(part string, unescape func(string) (string, error)) {
		if plain, err := unescape(part); err == nil {
			part = plain
		}
		secrets = append(secrets, part)
	}
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		if couldBeKey(segment) {
			add(segment, url.PathUnescape)
		}
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case couldBeKey(value), len(value) >= shortestKey && namesKey(name):
			add(value, url.QueryUnescape)
		case couldBeKey(name) && strings.Trim(value, "=") == "":
			add(name, url.QueryUnescape)
		}
	}
	return secrets
}

var (
	// plainName matches what people call a project or a repository, such as
	// customer-support-portal or acme-prod-us-east-1. No generated key does.
	// It is compiled on first use, which most addresses never make.
	plainName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[a-z]{2,15}([-_.][a-z]{1,15})+([-_.]?[0-9]{1,4})?$`)
	})
	saysKey = regexp.MustCompile(`key|token|secret|password`)
)

func couldBeKey(part string) bool {
	return len(part) >= longPart && (!plainName().MatchString(part) || saysKey.MatchString(part))
}

func namesKey(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"key", "token", "secret", "sig", "auth", "pass", "code", "cred"},
		func(word string) bool { return strings.Contains(name, word) })
}
