package dom

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// tagsByTokenizer and tagsByLexer list each tag with its place and the names of its attributes.
func tagsByTokenizer(page string) (tags []string) {
	z := html.NewTokenizer(strings.NewReader(page))
	raw := false
	for at := 0; z.Next() != html.ErrorToken; {
		start := at
		at += len(z.Raw())
		token := z.Token()
		switch token.Type {
		case html.StartTagToken, html.SelfClosingTagToken:
			var keys []string
			for _, attr := range token.Attr {
				keys = append(keys, attr.Key)
			}
			tags = append(tags, fmt.Sprint(start, token.DataAtom, keys, token.Type == html.SelfClosingTagToken))
			raw = hasRawText(token.DataAtom)
		case html.EndTagToken:
			if !raw {
				tags = append(tags, fmt.Sprint(start, token.DataAtom))
			}
			raw = false
		}
	}
	return tags
}

func tagsByLexer(page string) (tags []string) {
	for l := NewLexer([]byte(page)); l.Next(); {
		switch l.Kind {
		case StartTag:
			var keys []string
			for _, attr := range l.Attrs {
				if !slices.Contains(keys, attr.Key) {
					keys = append(keys, attr.Key)
				}
			}
			tags = append(tags, fmt.Sprint(l.start, l.Atom, keys, l.selfClosing))
		case EndTag:
			tags = append(tags, fmt.Sprint(l.start, l.Atom))
		}
	}
	return tags
}

func checkLexer(t *testing.T, page string) {
	if got, want := tagsByLexer(page), tagsByTokenizer(page); !slices.Equal(got, want) {
		t.Fatalf("%q\n got %q\nwant %q", page, got, want)
	}
}

func scraps(seed uint64) (page string) {
	pieces := append(strings.Fields(`< < </ > > > / = " ' ! - -- <!-- --> ? a B <a <P <script> </script> <SCRIPT </script <title> </TITLE ſ`), " ", " ", "\n")
	random := rand.New(rand.NewPCG(seed, 3))
	for range random.IntN(24) {
		page += pieces[random.IntN(len(pieces))]
	}
	return page
}

func TestLexerFindsTheTokenizersTags(t *testing.T) {
	for seed := range uint64(30_000) {
		checkLexer(t, scraps(seed))
	}
}

func FuzzLexerFindsTheTokenizersTags(f *testing.F) {
	for seed := range uint64(30) {
		f.Add(scraps(seed))
	}
	f.Fuzz(func(t *testing.T, page string) {
		if !strings.Contains(page, "\x00") && len(page) < 2*MaxAttributes { // the tokenizer replaces NUL in names
			checkLexer(t, page)
		}
	})
}
