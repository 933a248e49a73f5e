package pdf

import (
	"fmt"
	"strings"
	"testing"
)

func markdownOf(t *testing.T, pages ...string) string {
	t.Helper()
	doc, err := Convert(t.Context(), sample{pages: pages}.bytes())
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(doc.Markdown))
}

func TestLayout(t *testing.T) {
	left := []string{"The harbour reopened on Monday, three", "weeks after a storm tore away a part of", "its northern wall. Engineers said that the", "repairs had gone faster than they had"}
	right := []string{"planned. Fishing boats were the first to", "return, and by noon the quay was quite", "crowded with crates of cod, hake and", "other fish."}
	both := strings.Join(left, " ") + " " + strings.Join(right, " ")
	var rowByRow, cells string
	for i := range left {
		rowByRow += column(72, 100+12*i, left[i]) + column(320, 100+12*i, right[i])
	}
	for i, row := range [][]string{{"Port", "Boats", "Tonnes"}, {"North quay", "12", "34"}, {"South|West", "", "5.6"}} {
		for k, text := range row {
			cells += column(72+100*k, 100+14*i, text)
		}
	}
	for _, c := range []struct{ name, page, want string }{
		{"words placed by kerning alone", "BT /R 10 Tf 72 700 Td [(Har) 15 (bour) -280 (wall)] TJ ET", "Harbour wall"},
		{"words placed by character spacing", "BT /R 10 Tf 72 700 Td (Harbou) Tj 2.8 Tc (rw) Tj 0 Tc [280 (all)] TJ ET", "Harbour wall"},
		{"a space of no width", "BT /R 10 Tf -2.78 Tw 72 700 Td (Har bour) Tj ET", "Harbour"},
		{"letter-spaced words", "BT /R 10 Tf 2.5 Tc 72 700 Td (Harbour wall) Tj ET", "Harbour wall"},
		{"a raised digit", "BT /R 10 Tf 72 700 Td (About 10) Tj /R 7 Tf 3.5 Ts (2) Tj /R 10 Tf 0 Ts ( boats) Tj ET", "About 10² boats"},
		{"columns", column(72, 100, left...) + column(320, 100, right...), both},
		{"columns drawn from the right", column(320, 100, right...) + column(72, 100, left...), both},
		{"columns drawn row by row", rowByRow, both},
		{"a title drawn last", column(72, 200, right...) + show("B", 20, 72, 100, "News"), "# News\n\n" + strings.Join(right, " ")},
		{"a turned page", "0 1 -1 0 792 0 cm\n" + column(72, 300, right...), strings.Join(right, " ")},
		{
			"headings by drawn size, and paragraphs",
			"BT /R 1 Tf 20 0 0 20 72 740 Tm (Report) Tj ET\n" + show("R", 14, 72, 80, "Damage") + column(72, 100, right...) +
				show("B", 10, 72, 160, "Cost") + column(72, 172, "Not yet known.") + column(72, 196, "Ask again."),
			"# Report\n\n## Damage\n\n" + strings.Join(right, " ") + "\n\n### Cost\n\nNot yet known.\n\nAsk again.",
		},
		{
			"hyphens",
			column(72, 100, "A well-known plan for the wall and its recon-", "struction was drawn up by a firm that is well-", "known here."),
			"A well-known plan for the wall and its reconstruction was drawn up by a firm that is well-known here.",
		},
		{
			"lists",
			column(72, 100, `\225 Boats`) + column(90, 112, "1. Trawlers", "2. Ferries") + column(72, 136, `\225 Crates`),
			"- Boats\n  1. Trawlers\n  2. Ferries\n- Crates",
		},
		{"a minus sign is no bullet", column(72, 100, "- 5 degrees"), `\- 5 degrees`},
		{"short lines stay lines", column(72, 100, "Jo Marsh", "1 Quay Street", "Hull"), "Jo Marsh  \n1 Quay Street  \nHull"},
		{"table", cells, "| Port | Boats | Tonnes |\n| --- | --- | --- |\n| North quay | 12 | 34 |\n| South\\|West |  | 5.6 |"},
		{
			"code",
			column(72, 100, "Run this loop:") + show("M", 10, 72, 120, "for *p {") + show("M", 10, 96, 132, "x  = 1") + show("M", 10, 72, 144, "}"),
			"Run this loop:\n\n```\nfor *p {\n    x  = 1\n}\n```",
		},
		{"markup stays text", column(72, 100, `# *a* <b> [c]\(d\)`), `\# \*a\* \<b> [c\](d)`},
		{"ligatures and Unicode", show("U", 10, 72, 100, "Ash BE C D") + column(72, 130, `caf\351 na\250ive it\264s`), "fish 港町 Ж 😀\n\ncafé naïve it´s"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := markdownOf(t, c.page); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestRunningLinesGoAndASentenceCrossesPages(t *testing.T) {
	var pages []string
	for i, text := range []string{"The harbour reopened on Monday, three weeks", "after a storm tore away part of its northern", "wall."} {
		pages = append(pages, column(72, 40, "Harbour report")+column(72, 100, text)+column(100, 750, fmt.Sprint(i+1)))
	}
	want := "Harbour report\n\nThe harbour reopened on Monday, three weeks after a storm tore away part of its northern wall."
	if got := markdownOf(t, pages...); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNumberedTitlesAreNotTakenForPageNumbers(t *testing.T) {
	var pages []string
	for i := range 4 {
		pages = append(pages, column(72, 40, fmt.Sprint("Invoice ", i+1))+column(72, 100, "One kettle.", "One lid.")+column(72, 700, "Total 49.00"))
	}
	got := markdownOf(t, pages...)
	if strings.Count(got, "Invoice") != 4 || strings.Count(got, "Total 49.00") != 4 {
		t.Errorf("got\n%s", got)
	}
}
