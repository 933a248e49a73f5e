package input

import (
	"strings"
	"testing"
)

func TestTablesAreReadAsSpreadsheetsSaveThem(t *testing.T) {
	two := []string{"2 https://a.com/1", "3 https://a.com/2"}
	checkReadings(t, []string{"list.csv", "list.tsv", "stdin"}, []reading{
		{name: "commas", text: "n,url\n1,https://a.com/1\n2,https://a.com/2\n", want: two},
		{name: "semicolons and decimal commas", text: "URL;Preis\nhttps://a.com/1;1,50\nhttps://a.com/2;2,00\n", want: two},
		{name: "tabs", text: "Link\tn\nhttps://a.com/1\t1\nhttps://a.com/2\t2\n", want: two},
		{name: "spaces after commas", text: "n, url\n1, \"https://a.com/1\"\n2, https://a.com/2\n", want: two},
		{name: "url beats link", text: "link,url\nhttps://b.com/,https://a.com/1\nhttps://b.com/,https://a.com/2\n", want: two},
		{name: "title and empty rows", text: "Report,\n,\nn,url\n\n1,https://a.com/1\n,\n", want: []string{"5 https://a.com/1"}},
		{name: "separator hint", text: "sep=;\nn;url\n1;https://a.com/1\n", want: []string{"3 https://a.com/1"}},
		{name: "comments", text: "# by me, today, here\nn,url\n1,https://a.com/1\n# the, end\n", want: []string{"3 https://a.com/1"}},
		{name: "header again", text: "n,url\n1,https://a.com/1\nn,url\n2,https://a.com/2\n", want: []string{"2 https://a.com/1", "4 https://a.com/2"}},
		{name: "wrapped heading", text: "\"Price\n(EUR)\",url,n\n5,https://a.com/1,1\n", want: []string{"3 https://a.com/1"}},
		{name: "cell of two lines", text: "name,page\n\"a\nb\",https://a.com/1\nc,https://a.com/2\n", want: []string{"2 https://a.com/1", "4 https://a.com/2"}},
		{name: "inch mark", text: "name,url\n12\" pipe,https://a.com/1\nc,https://a.com/2\n", want: two},
		{name: "one column keeps commas", text: "url\nhttps://a.com/1,2\n\"https://a.com/3,4\"\n", want: []string{"2 https://a.com/1,2", "3 https://a.com/3,4"}},
		{name: "external_id column", text: "url,External ID\nhttps://a.com/1,007\n", want: []string{"2 https://a.com/1 id=007"}},
		{name: "ids that start with a hash", text: "order,page\n#1001,https://a.com/1\n", options: Options{IDColumn: "Order"}, want: []string{"2 https://a.com/1 id=#1001"}},
		{name: "columns by number", text: "x,https://b.com/,https://a.com/1\n", options: Options{URLColumn: "3", IDColumn: "1"}, want: []string{"1 https://a.com/1 id=x"}},
		{name: "no header", text: "1,https://a.com/1\n2,https://a.com/2\n", want: []string{"1 https://a.com/1", "2 https://a.com/2"}},
		{name: "first row with no scheme is no header", text: "1,a.com/1\n2,https://a.com/2\n", options: Options{IDColumn: "1"},
			want: []string{"1 https://a.com/1 id=1", "2 https://a.com/2 id=2"}},
		{name: "mistyped first row is no header", text: "1,htp://a.com/1\n2,https://a.com/2\n", want: []string{"1 ! only http", "2 https://a.com/2"}},
		{name: "domains beside file names", text: "site.url,photo\na.com,a.jpg\nb.org,b.jpg\n", want: []string{"2 https://a.com", "3 https://b.org"}},
		{name: "report of top pages", text: "Top pages,Clicks,CTR\nhttps://a.com/1,\"1,200\",3%\nhttps://a.com/2,7,1%\n", want: two},
		{name: "crawler export", text: "\"Address\",\"Status\",\"Canonical Link Element 1\"\n\"https://a.com/1\",\"200\",\"https://a.com/c\"\n\"https://a.com/2\",\"200\",\"https://a.com/c\"\n", want: two},
	})
}

func TestListNamedCSVLosesNothing(t *testing.T) {
	checkReadings(t, []string{"list.csv"}, []reading{
		{name: "mixed schemes", text: "a.com\nb.com\nhttps://c.com\n", want: []string{"1 https://a.com", "2 https://b.com", "3 https://c.com"}},
		{name: "comma in the first URL only", text: "https://a.com/1,2\nhttps://a.com/3\n", want: []string{"1 https://a.com/1,2", "2 https://a.com/3"}},
		{name: "URL first and no header", text: "https://a.com/1,x\nhttps://a.com/2,y\n", want: []string{"1 https://a.com/1", "2 https://a.com/2"}},
		{name: "column headed by a hash", text: "#,url\n#1,https://a.com/1\n", want: []string{"2 https://a.com/1"}},
		{name: "empty", text: "\n"},
	})
}

func TestBadRowsAreNamedByLine(t *testing.T) {
	checkReadings(t, []string{"list.csv", "stdin"}, []reading{
		{name: "no URL", text: "n,url\n1,https://a.com/1\nTotal,\n", want: []string{"2 https://a.com/1", "3 ! the URL is empty"}},
		{name: "comma without quotes", text: "url,n\nhttps://a.com/1,2,3\n", want: []string{"2 ! the row has 3 cells"}},
		{name: "quote left open", text: "url,name\nhttps://a.com/1,\"x\nhttps://a.com/2,y\n", want: []string{"2 ! a quote in this row is not closed"}},
		{name: "bad first row", text: "n,page\n1,soon\n2,https://a.com/2\n", want: []string{"2 ! not a URL", "3 https://a.com/2"}},
	})
}

func TestAmbiguousTablesAreRefusedWithTheFlagToUse(t *testing.T) {
	checkReadings(t, []string{"list.csv"}, []reading{
		{name: "two columns of URLs", text: "from,to\nhttps://a.com/,https://b.com/\n", wantErr: `"from", "to" all hold URLs; choose one with --url-column`},
		{name: "two named url", text: "url,URL\nhttps://a.com/,https://b.com/\n", wantErr: `more than one column is named "url"`},
		{name: "no URLs", text: "a,b\n1,2\n", wantErr: "name one with --url-column"},
		{name: "no such id", text: "sku,url\n1,https://a.com/\n", options: Options{IDColumn: "id"}, wantErr: `--id-column: there is no column "id"; there are "sku", "url"`},
		{name: "header out of reach", text: strings.Repeat("\n", headLines) + "url,n\nhttps://a.com/,1\n", wantErr: "--url-column"},
	})
}
