package maincontent_test

import (
	"strconv"
	"strings"
	"testing"
)

func TestContentThatIsOnlyInJSONLDReplacesAShell(t *testing.T) {
	for name, c := range map[string]struct {
		jsonLD string
		want   []string
	}{
		"lines of text": {
			`{"@graph":[{"@type":"WebSite"},{"@type":["NewsArticle"],"headline":"Salt &amp; stone","articleBody":"The wall held, as 1 < 2.\nBoats came back."}]}`,
			[]string{"# Salt & stone", "as 1 < 2.\n\nBoats came back."},
		},
		"escaped HTML": {
			`{"@type":"JobPosting","description":"&lt;p&gt;We need a pilot.&lt;/p&gt;&lt;ul&gt;&lt;li&gt;Night work&lt;/li&gt;&lt;/ul&gt;"}`,
			[]string{"We need a pilot.", "- Night work"},
		},
		"product": {
			`[{"@type":"Product","name":"Kettle","text":7,"description":"Boils a litre in three minutes.","offers":{"price":"49.00","priceCurrency":"EUR"}}]`,
			[]string{"# Kettle", "49.00 EUR", "three minutes"},
		},
		"question": {
			`{"@type":"QAPage","mainEntity":{"name":"Why a leak?","text":"It drips at the base.","acceptedAnswer":{"text":"Clean the seal."},"suggestedAnswer":[{"text":"Buy another."}]}}`,
			[]string{"# Why a leak?", "base.\n\nClean the seal.\n\nBuy another."},
		},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, mainContent(t, `<div id="app">Loading, please wait</div>`, `{broken`, `null`, c.jsonLD), c.want, []string{"Loading"})
		})
	}
}

func TestJSONLDCompletesATeaserWithoutRepeatingIt(t *testing.T) {
	got := mainContent(t, site("Harbour", `<h1>Harbour</h1>`+harbour), `{"headline":"Harbour","articleBody":`+strconv.Quote(harbour+boats+council)+`}`)
	check(t, got, []string{"due before then"}, furniture())
	if strings.Count(got, "northern wall") != 1 || strings.Count(got, "# Harbour") != 1 {
		t.Errorf("the title and the teaser should each stand once in\n%s", got)
	}
}

func TestThePageBeatsJSONLDThatSaysTheSame(t *testing.T) {
	page := site("Harbour", `<h1>Harbour</h1>`+strings.Replace(harbour, "storm", `<a href="/storm">storm</a>`, 1)+boats)
	check(t, mainContent(t, page, `{"articleBody":`+strconv.Quote(harbour+boats)+`}`), []string{"[storm]("}, nil)
}
