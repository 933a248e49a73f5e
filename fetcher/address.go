package fetcher

import (
	"fmt"
	"net/netip"
	"slices"
)

// A Reach is the set of addresses that a request may be sent to. Each holds the ones before it.
type Reach int

// The reaches.
const (
	PublicOnly Reach = iota
	Private          // also loopback and private ranges
	Anywhere         // also link-local addresses, where cloud machines keep their credentials
)

// The special-purpose ranges of the IANA registries that netip has no test for.
var (
	privateRanges = prefixes("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24",
		"203.0.113.0/24", "240.0.0.0/4", "::/96", "64:ff9b:1::/48", "100::/64", "2001::/32", "2001:db8::/32", "fec0::/10")
	metadataRanges = prefixes("100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::/32")
	nat64          = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour      = netip.MustParsePrefix("2002::/16")
)

func prefixes(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}

// Needs gives the narrowest reach that holds addr. An IPv6 address that wraps an IPv4 one is judged by that.
func Needs(addr netip.Addr) Reach {
	addr = addr.Unmap().WithZone("")
	if raw := addr.As16(); nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(raw[12:]))
	} else if sixToFour.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(raw[2:6]))
	}
	holds := func(p netip.Prefix) bool { return p.Contains(addr) }
	switch {
	case addr.IsLoopback():
		return Private
	case addr.IsLinkLocalUnicast() || addr.IsMulticast() || slices.ContainsFunc(metadataRanges, holds):
		return Anywhere
	case addr.IsPrivate() || slices.ContainsFunc(privateRanges, holds):
		return Private
	}
	return PublicOnly
}

// span gives the narrowest reach that holds one of addrs, and the narrowest that holds them all.
func span(addrs []netip.Addr) (one, all Reach) {
	one = Anywhere
	for _, addr := range addrs {
		needs := Needs(addr)
		one, all = min(one, needs), max(all, needs)
	}
	return one, all
}

// A blockedError is a host whose every address is out of reach.
type blockedError struct {
	host  string
	needs Reach
}

func (e *blockedError) Error() string {
	if e.needs == Anywhere {
		return fmt.Sprintf("%s is a link-local address, which is fetched only when you name it yourself", e.host)
	}
	return fmt.Sprintf("%s is a private address, which public pages and the API reach only with --allow-private", e.host)
}
