package batch_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

// scrapeNames gets a page from each name, where trouble decides which look-ups fail. All others lead to one loopback server.
// It counts the items by their code, with "" for a success.
func scrapeNames(t *testing.T, names []string, trouble func(name string) *net.DNSError) (map[job.Code]int, error) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "A page") }))
	defer site.Close()
	lookup := func(_ context.Context, name string) ([]netip.Addr, error) {
		if err := trouble(name); err != nil {
			err.Name = name
			return nil, err
		}
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	service, err := batch.Open(filepath.Join(t.TempDir(), "sheaf.db"), batch.Options{Fetcher: fetcher.Options{Lookup: lookup}})
	if err != nil {
		return nil, err
	}
	defer service.Close()
	var items []job.Item
	for _, name := range names {
		items = append(items, job.NewItem(strings.Replace(site.URL, "127.0.0.1", name, 1)))
	}
	settings := job.Defaults()
	settings.Concurrency = 8
	draft, err := batch.Check(batch.Items(items...), settings)
	if err != nil {
		return nil, err
	}
	codes := map[job.Code]int{}
	return codes, service.Scrape(t.Context(), draft, batch.SinkFunc(func(r *job.Result) error {
		if r.Failure == nil {
			codes[""]++
		} else {
			codes[r.Failure.Code]++
		}
		return nil
	}))
}

// someNames has each of so many hosts so many times.
func someNames(hosts, times int) (names []string) {
	for i := range hosts * times {
		names = append(names, fmt.Sprintf("host%d.test", i%hosts))
	}
	return names
}

func TestAResolverThatIsDownForAWhileCostsNoItem(t *testing.T) {
	t.Parallel()
	outage := 3 * time.Second
	if os.Getenv("LONG") != "" {
		outage = time.Minute
	}
	denied, mute := net.DNSError{Err: "no such host", IsNotFound: true}, net.DNSError{Err: "server misbehaving", IsTemporary: true}
	var running sync.WaitGroup
	for name, c := range map[string]struct {
		failure      net.DNSError
		hosts, after int
		length       time.Duration
	}{
		"in mid-job":                {mute, 40, 12, outage},
		"in mid-job, denying all":   {denied, 40, 12, outage},
		"at the start":              {mute, 40, 0, outage},
		"at the start, denying all": {denied, 40, 0, outage},
		"at the start, one host":    {mute, 1, 0, min(outage, 20*time.Second)},
	} {
		running.Go(func() {
			var lookups atomic.Int64
			ends := sync.OnceValue(func() time.Time { return time.Now().Add(c.length) })
			codes, err := scrapeNames(t, someNames(c.hosts, 3), func(string) *net.DNSError {
				if lookups.Add(1) > int64(c.after) && time.Now().Before(ends()) {
					return new(c.failure)
				}
				return nil
			})
			if err != nil || codes[""] != 3*c.hosts {
				t.Errorf("%s: got %v and %v", name, codes, err)
			}
		})
	}
	running.Wait()
}

func TestNamesThatCannotBeLookedUpFailAlone(t *testing.T) {
	t.Parallel()
	codes, err := scrapeNames(t, append(someNames(20, 2), "host3.test", "lame.test"), func(name string) *net.DNSError {
		if name == "host3.test" || name == "lame.test" {
			return &net.DNSError{Err: "no luck", IsNotFound: name != "lame.test"}
		}
		return nil
	})
	if err != nil || codes[""] != 38 || codes[job.CodeDNSFailed] != 4 {
		t.Errorf("got %v and %v", codes, err)
	}
}

func TestTroubleOfThisMachineInALookUpIsNoVerdict(t *testing.T) {
	t.Parallel()
	for _, errno := range []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.EADDRNOTAVAIL} {
		codes, err := scrapeNames(t, someNames(3, 1), func(string) *net.DNSError {
			return &net.DNSError{Err: "dial udp 127.0.0.1:53: socket: " + errno.Error(), IsTemporary: true}
		})
		if len(codes) > 0 || err == nil || !strings.Contains(err.Error(), errno.Error()) {
			t.Errorf("%v: got %v and %v", errno, codes, err)
		}
	}
}
