package egress_test

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
)

type resolverFunc func(host string) []string

func (f resolverFunc) LookupNetIP(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
	for _, a := range f(host) {
		addrs = append(addrs, netip.MustParseAddr(a))
	}
	return addrs, nil
}

func resolvingTo(addrs ...string) egress.Resolver {
	return resolverFunc(func(string) []string { return addrs })
}

func newGuard(t *testing.T, o egress.Options) *egress.Guard {
	t.Helper()
	g, err := egress.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.CloseIdle)
	return g
}

// Parse never dials, so these addresses are only compared.
func TestPrivateAddressesAreRefusedAndTheirNeighboursAreNot(t *testing.T) {
	private := `0.0.0.0 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 169.254.0.0 169.254.255.255
		172.16.0.0 172.31.255.255 192.168.0.0 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1 ff02::1
		::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1`
	public := `9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255
		169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 ::ffff:11.0.0.0 2600::1`
	for list, refused := range map[string]bool{private: true, public: false} {
		for addr := range strings.FieldsSeq(list) {
			literal := addr
			if strings.Contains(addr, ":") {
				literal = "[" + addr + "]"
			}
			g := newGuard(t, egress.Options{Resolver: resolvingTo("11.0.0.1", addr)})
			for _, host := range []string{literal, "app.example"} {
				_, err := g.Parse(t.Context(), "https://"+host+"/mcp")
				if (api.CodeOf(err) == api.CodeAddressRefused) != refused || (err != nil) != refused {
					t.Errorf("%s as %s: %v, want refused = %v", addr, host, err, refused)
				}
			}
		}
	}
}

func TestPastedAddressesAreForgiven(t *testing.T) {
	g := newGuard(t, egress.Options{Resolver: resolvingTo("11.0.0.1")})
	const want = "https://app.example/Mcp?k=V"
	for _, raw := range []string{want, " " + want + "\r\n", "\ufeff" + want + "\u00a0", "HTTPS://App.Example:443/Mcp?k=V#top"} {
		if u, err := g.Parse(t.Context(), raw); err != nil || u.String() != want {
			t.Errorf("Parse(%q) = %v, %v", raw, u, err)
		}
	}
}

func TestABadAddressIsRefusedWithItsCauseAndNotQuoted(t *testing.T) {
	g := newGuard(t, egress.Options{
		Trusted: []string{"http://127.0.0.1:9000/"},
		Resolver: resolverFunc(func(host string) []string {
			return map[string][]string{"app.example": {"11.0.0.1"}}[host]
		}),
	})
	for raw, cause := range map[string]string{
		"app.example/hunter2":               "starts with https://",
		"ftp://app.example/hunter2":         "starts with https://",
		"http://app.example/hunter2":        "without encryption",
		"https://ana:hunter2@app.example":   "password",
		"https://app.example/a hunter2":     "space",
		"https://app.example:70000/hunter2": "port",
		"https://äpp.example/hunter2":       "xn--",
		"https://typo.example/hunter2":      "could not be found",
		"https://x.LOCALHOST./hunter2":      "private",
		"http://127.0.0.1:9001/hunter2":     "private",
		"https://127.0.0.1:9000/hunter2":    "private",
		"http://localhost:9000/hunter2":     "private",
	} {
		_, err := g.Parse(t.Context(), raw)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Parse(%q) = %v, want %q", raw, err, cause)
		}
	}
	if _, err := g.Parse(t.Context(), "http://127.0.0.1:9000/mcp"); err != nil {
		t.Errorf("the trusted origin: %v", err)
	}
}

func TestOnlyOriginsCanBeTrusted(t *testing.T) {
	for _, raw := range []string{"", "*", "127.0.0.1:9000", "http://127.0.0.1:9000/mcp"} {
		if _, err := egress.New(egress.Options{Trusted: []string{raw}}); err == nil {
			t.Errorf("%q was accepted", raw)
		}
	}
}

func TestKeysInAnAddressAreMasked(t *testing.T) {
	const key = "ZjQ3YWMxMGI1OGNjNDM3MmE1"
	for _, c := range []struct {
		raw, shown string
		secrets    []string
	}{
		{"https://a.example/v1/mcp", "https://a.example/v1/mcp", nil},
		{"https://a.example/s/" + key + "/mcp", "https://a.example/s/***/mcp", []string{key}},
		{"https://a.example/?version=2024-11-05&apiKey=abc%2B12345", "https://a.example/?version=***&apiKey=***", []string{"abc+12345"}},
		{"https://a.example/customer-support-portal?project=acme-prod-us-east-12", "https://a.example/***?project=***", nil},
		{"https://a.example/our-shared-secret-words?token=correct-horse-battery", "https://a.example/***?token=***", []string{"our-shared-secret-words", "correct-horse-battery"}},
		{"https://a.example/f47ac10b-58cc-4372-a567-0e02b2c3d479", "https://a.example/***", []string{"f47ac10b-58cc-4372-a567-0e02b2c3d479"}},
		{"https://a.example/sk-qwhdjzmvnrtplkxcbgfs", "https://a.example/***", []string{"sk-qwhdjzmvnrtplkxcbgfs"}},
		{"https://a.example/?" + key + "==", "https://a.example/?***", []string{key}},
	} {
		u, err := egress.Normalize(c.raw)
		if err != nil {
			t.Fatal(err)
		}
		if shown, secrets := egress.Mask(u), egress.Secrets(u); shown != c.shown || !slices.Equal(secrets, c.secrets) {
			t.Errorf("%s: shown as %s with secrets %q", c.raw, shown, secrets)
		}
	}
}

func FuzzNormalizeIsStable(f *testing.F) {
	for _, seed := range []string{" HTTPS://A.example:443/a%2Fb?k=v#f", "http://[::1]:080", "https://a:/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := egress.Normalize(raw)
		if err != nil || len(u.String()) > 8<<10 {
			return
		}
		if again, err := egress.Normalize(u.String()); err != nil || !egress.SameOrigin(u, again) {
			t.Fatalf("%q became %q, then %v, %v", raw, u, again, err)
		}
	})
}
