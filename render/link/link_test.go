package link

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	const page = "https://user:secret@site.test/a/b/c?q=1"
	for _, c := range []struct{ page, base, ref, want string }{
		{page, "", "d", "https://site.test/a/b/d"},
		{page, "", "../../../d?x=a+b;c", "https://site.test/d?x=a+b;c"},
		{page, "", "#top", "https://site.test/a/b/c?q=1#top"},
		{page, "", " //Bücher.test:443\\é\n", "https://xn--bcher-kva.test/%C3%A9"},
		{page, "/x/", "?y", "https://site.test/x/?y"},
		{page, "javascript:1", "d", "https://site.test/a/b/d"},
		{page, "", "TEL:+1", "tel:+1"},
		{page, "", "java\tscript:1", ""},
		{page, "", "http://[", ""},
		{"", "", "d/e", "d/e"},
		{"", "http://site.test/x/", "d", "http://site.test/x/d"},
	} {
		if got := New(c.page, c.base).Resolve(c.ref); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func checkPlain(t *testing.T, ref string) (plain bool) {
	for _, base := range []string{"https://site.test/a/b/c?q", "http://site.test:81/", "https://site.test/a//b/"} {
		r, ref := New(base, ""), clean(ref)
		got, ok := r.resolvePlain(ref)
		if want := r.resolveFully(ref); ok && got != want {
			t.Fatalf("%q against %s: got %q, want %q", ref, base, got, want)
		}
		plain = plain || ok
	}
	return plain
}

func TestPlainReferencesResolveAsTheStandardSays(t *testing.T) {
	pieces := strings.Fields(`http:// https:// // / / . .. ../ ./ ? # a b.test A 1 :81 :443 : @ % %2e %41 \ ' | é & = ;`)
	random, plain := rand.New(rand.NewPCG(1, 4)), 0
	for range 20_000 {
		ref := ""
		for range random.IntN(7) {
			ref += pieces[random.IntN(len(pieces))]
		}
		if checkPlain(t, ref) {
			plain++
		}
	}
	if plain < 2000 {
		t.Errorf("only %d references took the plain path", plain)
	}
}

func FuzzPlainReferences(f *testing.F) {
	for _, ref := range []string{"../a?b#c", "//b.test", "https://b.test:8/x", "?x"} {
		f.Add(ref)
	}
	f.Fuzz(func(t *testing.T, ref string) { checkPlain(t, ref) })
}
