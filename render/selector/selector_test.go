package selector

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

func parse(t testing.TB, page string) *html.Node {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// garden has families both below and above fewSiblings.
func garden(t testing.TB) *html.Node {
	random := rand.New(rand.NewPCG(1, 1))
	var page strings.Builder
	var grow func(depth, children int)
	grow = func(depth, children int) {
		for range children {
			tag := []string{"div", "div", "span", "ul"}[random.IntN(4)]
			page.WriteString("<" + tag + []string{"", "", ` class="a b"`, ` class=b id=c`, ` title="x, y)"`}[random.IntN(5)] + ">")
			grow(depth-1, random.IntN(max(depth, 1)))
			page.WriteString("</" + tag + ">" + []string{"", "x", "<!---->"}[random.IntN(3)])
		}
	}
	grow(4, 70)
	return parse(t, page.String())
}

func randomSelector(pick func(int) int, depth int) string {
	one := func(choices ...string) string { return choices[pick(len(choices))] }
	var text string
	for i := range pick(4) + 1 {
		if i > 0 {
			text += one(" ", " ", ">", " > ", "+", " ~ ", ", ")
		}
		text += one("div", "DIV", "span", "ul", "*", ".a", "#c", "div.b", `[title="x, y)"]`, "[id]", ":not(.a)", `ul:contains("x")`)
		text += one("", "", "", "", ":first-child", ":last-of-type", ":only-child", ":empty",
			":nth-"+one("", "last-")+one("child", "of-type")+"("+one("2", "odd", "Even", "n + 3", "-n+40", "3n-1", "+2n", "-1")+")")
		if depth > 0 && pick(5) == 0 {
			text += one(":not(", ":has(") + randomSelector(pick, depth-1) + ")"
		}
	}
	return text
}

func checkAgainstCascadia(t *testing.T, root *html.Node, text string) Group {
	g, err := Compile(text)
	if err != nil {
		return nil
	}
	whole, _ := cascadia.ParseGroup(text)
	if got, want := slices.Collect(NewSearch(time.Hour).All(root, g, false)), cascadia.QueryAll(root, whole); !slices.Equal(got, want) {
		t.Fatalf("%q matches %d elements, and in cascadia %d", text, len(got), len(want))
	}
	return g
}

func TestMatchesWhatCascadiaMatches(t *testing.T) {
	root, random := garden(t), rand.New(rand.NewPCG(2, 2))
	for range 1000 {
		text := randomSelector(random.IntN, 1)
		if g := checkAgainstCascadia(t, root, text); g == nil {
			t.Fatalf("%q is refused", text)
		} else if _, unsplit := g[0][0].own.(cascadia.SelectorGroup); unsplit {
			t.Fatalf("%q was left whole to cascadia", text)
		}
	}
}

func FuzzMatchesWhatCascadiaMatches(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 20 {
		f.Add(randomSelector(random.IntN, 1))
	}
	f.Add(`div/* a */>.\61 [id!=c]:lang(en)`)
	root := garden(f)
	f.Fuzz(func(t *testing.T, text string) {
		// In cascadia these two also match a run of text, when nothing else stands beside them.
		if lower := strings.ToLower(text); len(text) < 100 && !strings.Contains(lower, "contains") && !strings.Contains(lower, "matches") {
			checkAgainstCascadia(t, root, text)
		}
	})
}

func TestStepsGrowWithThePage(t *testing.T) {
	const n = 5000
	wide, deep := parse(t, "<ul>"+strings.Repeat("<li>", n)), parse(t, strings.Repeat("<div>", 100)+strings.Repeat("<p>", n))
	for text, root := range map[string]*html.Node{"h2 ~ li ~ li": wide, "nav div div div div div p": deep} {
		g, _ := Compile(text)
		if s := NewSearch(time.Minute); s.Any(root, g) || s.tried > 110*n {
			t.Errorf("%q took %d steps", text, s.tried)
		}
	}
}

func TestASearchEndsAtItsLimit(t *testing.T) {
	g, _ := Compile("nav")
	if s := NewSearch(-1); s.Any(garden(t), g) || !s.Late() {
		t.Error("it is not late")
	}
}
