// Package egress is the only way out to an app. It refuses private addresses,
// both when one is typed and on the address that is dialled, caps what comes
// back, and can tell a request that never left from one that may have.
package egress

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"code.dny.dev/ssrf"
)

// dialTimeout bounds one address of a host, so that a dead one leaves time
// for the next within a call's 20 seconds.
const dialTimeout = 5 * time.Second

// Resolver looks up host names. *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Options configure a Guard. The zero value is right for production.
type Options struct {
	// Trusted lists exact origins, such as http://127.0.0.1:9000, that may be
	// private and may use http.
	Trusted []string
	// Resolver defaults to the system's.
	Resolver Resolver
	// Roots replaces the system's certificate authorities.
	Roots *x509.CertPool
}

// Guard holds the address rules and the connection pools. Make one for a
// process; it is safe for concurrent use.
type Guard struct {
	trusted  map[origin]bool
	resolver Resolver
	public   *ssrf.Guardian
	// A trusted origin has pools of its own, so that its exemption cannot
	// extend to another scheme on the same host and port.
	guarded, exempt transports
}

// New fails if a trusted entry is anything but an origin.
func New(o Options) (*Guard, error) {
	g := &Guard{trusted: map[origin]bool{}, resolver: o.Resolver, public: ssrf.New()}
	if g.resolver == nil {
		g.resolver = net.DefaultResolver
	}
	for _, raw := range o.Trusted {
		u, err := Normalize(raw)
		if err != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != "" {
			return nil, fmt.Errorf("cannot trust %q: give an origin alone, such as http://127.0.0.1:9000", raw)
		}
		g.trusted[originOf(u)] = true
	}
	g.guarded = newTransports(g.dialer(true), o.Roots)
	g.exempt = newTransports(g.dialer(false), o.Roots)
	return g, nil
}

// Parse reads an address as a person pastes it, and refuses it with an
// *api.Error unless Liaison may connect to it.
func (g *Guard) Parse(ctx context.Context, raw string) (*url.URL, error) {
	u, err := Normalize(raw)
	if err != nil {
		return nil, err
	}
	if g.trusted[originOf(u)] {
		return u, nil
	}
	// "Private" is checked first: it is the refusal that https would not cure.
	_, err = g.resolve(ctx, u.Hostname(), true)
	if u.Scheme != "https" && (err == nil || Explain(err).Reason != Private) {
		err = &Error{Reason: Insecure}
	}
	if err != nil {
		return nil, Explain(err).at(u).API()
	}
	return u, nil
}

// resolve returns a host's addresses. With publicOnly, one private address
// among them refuses the host, since the order of an answer is the app's choice.
func (g *Guard) resolve(ctx context.Context, host string, publicOnly bool) ([]netip.Addr, error) {
	name := strings.TrimSuffix(strings.ToLower(host), ".")
	if publicOnly && (name == "localhost" || strings.HasSuffix(name, ".localhost")) {
		return nil, &Error{Reason: Private}
	}
	var found []netip.Addr
	if literal, err := netip.ParseAddr(host); err == nil {
		found = []netip.Addr{literal}
	} else if found, err = g.resolver.LookupNetIP(ctx, "ip", host); err != nil || len(found) == 0 {
		return nil, &Error{Reason: NoHost, cause: err}
	}
	addrs := make([]netip.Addr, len(found))
	for i, addr := range found {
		// ::ffff:10.0.0.1 is 10.0.0.1. NAT64, 6to4 and Teredo addresses, which
		// also wrap IPv4 ones, are refused whole.
		addrs[i] = addr.Unmap()
		if publicOnly && g.public.SafeAddr(addrs[i]) != nil {
			return nil, &Error{Reason: Private}
		}
	}
	// IPv4 goes first, as a Lambda outside a VPC has no IPv6 route.
	slices.SortStableFunc(addrs, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	return addrs, nil
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// dialer connects to the very addresses that it checked, so a second DNS
// answer cannot swap in a private one.
func (g *Guard) dialer(publicOnly bool) dialFunc {
	d := net.Dialer{Timeout: dialTimeout}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		addrs, err := g.resolve(ctx, host, publicOnly)
		for _, addr := range addrs {
			var conn net.Conn
			if conn, err = d.DialContext(ctx, network, net.JoinHostPort(addr.String(), port)); err == nil {
				return conn, nil
			}
		}
		return nil, err
	}
}
