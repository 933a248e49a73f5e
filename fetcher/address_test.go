package fetcher

import (
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

func TestEachAddressNeedsItsReach(t *testing.T) {
	for want, addresses := range map[Reach]string{
		PublicOnly: "93.184.216.34 172.32.0.1 2606:4700::1 64:ff9b::808:808",
		Private:    "127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 255.255.255.255 ::1 :: fc00::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:c0a8:101::",
		Anywhere:   "169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe fe80::1%eth0 fd00:ec2::254 100.100.100.200 224.0.0.1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := Needs(netip.MustParseAddr(address)); got != want {
				t.Errorf("%s: got %d, want %d", address, got, want)
			}
		}
	}
}

func TestAPublicOnlyRequestReachesLoopbackByNoSpellingAndNoOpenConnection(t *testing.T) {
	r := newRig(t)
	var hits atomic.Int64
	server := r.serve(func(http.ResponseWriter, *http.Request) { hits.Add(1) })
	for i, host := range []string{"127.0.0.1", "localhost", "inside.test", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"} {
		request := r.request(strings.Replace(server.URL, "127.0.0.1", host, 1))
		request.Reach = Private
		_, allowed := r.do(request)
		request.Reach = PublicOnly
		if _, blocked := r.do(request); allowed != "" || blocked != string(job.CodeSSRFBlocked) || hits.Load() != int64(i+1) {
			t.Errorf("%s: got %q, then %q, with %d requests", host, allowed, blocked, hits.Load())
		}
	}
}

// Behind a proxy a name counts as public, which lets a loopback server play a public site.
func TestAPublicPageCannotLeadToAPrivateOne(t *testing.T) {
	r := newRig(t)
	inside := r.serve(say("inside"))
	r.settings.Proxy = []string{r.serve(func(w http.ResponseWriter, req *http.Request) {
		if req.Host == "public.test" {
			secrets(w, req)
		} else {
			say("inside")(w, req)
		}
	}).URL}
	for _, target := range []string{inside.URL, strings.Replace(inside.URL, "127.0.0.1", "inside.test", 1)} {
		expect(r, "http://public.test/?"+target, job.CodeSSRFBlocked)
		request := r.request("http://public.test/?" + target)
		request.Onward = Private
		if _, got := r.do(request); got != "inside" {
			t.Errorf("with private addresses allowed: got %q", got)
		}
	}
}
