package input

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

func sitemapOf(root, entry string, urls []string) string {
	text := fmt.Sprintf("<%s xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n", root)
	for _, u := range urls {
		text += fmt.Sprintf("<%s><loc>https://a.com/%s</loc></%[1]s>\n", entry, u)
	}
	return text + "</" + root + ">\n"
}

func urlset(paths ...string) string { return sitemapOf("urlset", "url", paths) }
func index(paths ...string) string  { return sitemapOf("sitemapindex", "sitemap", paths) }

// site serves each of its files once.
func site(t *testing.T, files map[string]string) Download {
	served := map[string]bool{}
	return func(u job.URL, _ job.Policy) ([]byte, job.Policy, error) {
		if served[u.Target] {
			t.Errorf("%s was fetched twice", u)
		}
		served[u.Target] = true
		if body, ok := files[u.Target[1:]]; ok {
			return []byte(body), job.Public, nil
		}
		return nil, job.Public, job.Fail(job.CodeHTTPStatus, "the site answered 404")
	}
}

func TestSitemapsAreReadAsSitesWriteThem(t *testing.T) {
	one := []string{"2 https://a.com/1"}
	checkReadings(t, []string{"sitemap.xml"}, []reading{
		{name: "style sheet and images", want: one, text: `<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?><urlset xmlns:image="i">` +
			"\n<url><loc>https://a.com/1</loc><image:loc>https://a.com/i</image:loc><image:image><image:loc>https://a.com/j</image:loc></image:image></url></urlset>"},
		{name: "CDATA and spaces", text: "\n<urlset><url><loc>\n <![CDATA[https://a.com/1]]> </loc></url></urlset>", want: one},
		{name: "prefix", text: "<s:urlset xmlns:s=\"x\">\n<s:url><s:loc>https://a.com/1</s:loc></s:url></s:urlset>", want: one},
		{name: "ampersands", text: urlset("?a=1&amp;b=2&copy=3"), want: []string{"2 https://a.com/?a=1&b=2&copy=3"}},
		{name: "declared encoding", text: `<?xml version="1.0" encoding="ISO-8859-1"?>` + urlset("\xe9"), want: []string{"2 https://a.com/é"}},
		{name: "chatter below", text: urlset("1") + "<!-- cached --><br><b>Warning</b> 1 < 2 </x>", want: one},
		{name: "one after another", text: urlset("1") + urlset("2"), want: []string{"2 https://a.com/1", "5 https://a.com/2"}},
		{name: "relative", text: "<urlset>\n<url><loc>/1</loc></url></urlset>", want: []string{"2 ! not a URL"}},
		{name: "cut short", text: strings.TrimSuffix(urlset("1"), "</urlset>\n"), wantErr: "sitemap.xml:3: "},
	})
}

func TestIndexesAreFollowed(t *testing.T) {
	deep := map[string]string{"root": index("0")}
	for i := range 10 {
		deep[fmt.Sprint(i)] = index(fmt.Sprint(i + 1))
	}
	const missing = "! the pages of a sitemap are missing: https://a.com/"
	for _, c := range []struct {
		name  string
		files map[string]string
		want  []string
	}{
		{"gzip and text", map[string]string{"root": index("a", "b"), "a": gzipped(urlset("1")), "b": "https://a.com/2\n"}, []string{"2 https://a.com/1", "1 https://a.com/2"}},
		{"cycle", map[string]string{"root": index("a", "root", "b"), "a": index("root", "b"), "b": urlset("1")}, []string{"2 https://a.com/1"}},
		{"missing file", map[string]string{"root": index("a", "b"), "b": urlset("1")}, []string{"2 " + missing + "a: the site answered 404", "2 https://a.com/1"}},
		{"too deep", deep, []string{"2 " + missing + "5: it lies more than 5 indexes deep"}},
		{"a site cannot give settings", map[string]string{"root": `{"urls":["b.com"],"proxy":"c.com"}`}, []string{"1 ! "}},
	} {
		t.Run(c.name, func(t *testing.T) {
			list := newList(t, Options{})
			if err := list.AddSitemaps([]string{"a.com/root"}, site(t, c.files)); err != nil {
				t.Fatal(err)
			}
			checkItems(t, list, c.want)
			for _, item := range itemsOf(t, list) {
				if !item.Discovered || item.Problem == "" && item.Policy != job.Public {
					t.Errorf("%+v passes for one that the user named", item)
				}
			}
		})
	}
}

func TestIndexFileLeadsToItsSitemaps(t *testing.T) {
	list := newList(t, Options{})
	err := errors.Join(list.AddReader("index.xml", strings.NewReader(index("a"))), list.AddSitemaps(nil, site(t, map[string]string{"a": urlset("1")})))
	if err != nil {
		t.Fatal(err)
	}
	checkItems(t, list, []string{"2 https://a.com/1"})
}

func TestNamedSitemapMustBeReadable(t *testing.T) {
	err := newList(t, Options{}).AddSitemaps([]string{"https://me:secret@a.com/root"}, site(t, nil))
	checkError(t, err, "https://***@a.com/root: the site answered 404")
	err = newList(t, Options{}).AddSitemaps([]string{"a.com"}, func(job.URL, job.Policy) ([]byte, job.Policy, error) { return nil, 0, os.ErrClosed })
	if !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
