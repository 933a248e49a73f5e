package input

import (
	"slices"
	"strings"
	"testing"
)

func TestTextHasOneURLALine(t *testing.T) {
	checkReadings(t, []string{"urls.txt", "stdin"}, []reading{
		{name: "blanks and comments", text: "# mine\n\n https://a.com/1 \n#https://a.com/2\nhttps://a.com/3#top # why",
			want: []string{"3 https://a.com/1", "5 https://a.com/3#top"}},
		{name: "no scheme", text: "a.com/x\nlocalhost:8080\n", want: []string{"1 https://a.com/x", "2 https://localhost:8080"}},
		{name: "separators in URLs", text: "https://a.com/1,2;3|4\nhttps://a.com/5,6,7\n",
			want: []string{"1 https://a.com/1,2;3|4", "2 https://a.com/5,6,7"}},
		{name: "pasted wrappers", text: "<https://a.com/1>\n'https://a.com/2'\n\"https://a.com/3\"\n\u200bhttps://a.com/4\u00a0\n",
			want: []string{"1 https://a.com/1", "2 https://a.com/2", "3 https://a.com/3", "4 https://a.com/4"}},
		{name: "heading", text: "My pages\nURL\nhttps://a.com/\n", want: []string{"3 https://a.com/"}},
		{name: "comment with commas", text: "#a,b\nhttps://a.com/1,2\na.com\n", want: []string{"2 https://a.com/1,2", "3 https://a.com"}},
		{name: "mistyped first URL is no heading", text: "htp://a.com/\nhttps://a.com/\n", want: []string{"1 ! only http and https", "2 https://a.com/"}},
		{name: "words below the first URL", text: "https://a.com/\nmore pages\n", want: []string{"1 https://a.com/", "2 ! not a URL"}},
		{name: "words alone", text: "one\ntwo\n", want: []string{"1 ! not a URL", "2 ! not a URL"}},
		{name: "two on a line", text: "https://a.com/ https://b.com/\n", want: []string{"1 ! there is more than one URL"}},
		{name: "long preamble", text: strings.Repeat("# note\n", 150) + "a.com", want: []string{"151 https://a.com"}},
		{name: "empty", text: ""},
	})
}

func TestTitleWithACommaDoesNotCutTheURLsOfATextFile(t *testing.T) {
	checkReadings(t, []string{"urls.txt"}, []reading{
		{name: "title", text: "Maps, January\nhttps://a.com/@1,2\nhttps://a.com/\n", want: []string{"2 https://a.com/@1,2", "3 https://a.com/"}},
	})
}

func TestWhatIsPassedOverGetsANotice(t *testing.T) {
	for file, text := range map[string]string{"a.txt": "\nMy pages\nhttps://a.com/\n", "a.csv": "\nMy pages\nurl,n\nhttps://a.com/,1\n"} {
		var notices []string
		list := newList(t, Options{Notice: func(message string) { notices = append(notices, message) }})
		if err := list.AddReader(file, strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
		if want := []string{file + `:2: passed over the heading "My pages"`}; !slices.Equal(notices, want) {
			t.Errorf("got %q, want %q", notices, want)
		}
	}
}

func TestURLsThatCouldBeRowsNeedTheirFormNamed(t *testing.T) {
	const even = "https://a.com/1,2\nhttps://a.com/3,4\n"
	const ask = "say which with --input-format text or csv"
	checkReadings(t, []string{"urls.txt", "stdin"}, []reading{
		{name: "unnamed", text: even, wantErr: `:1: "https://a.com/1,2" could be one URL`},
		{name: "one row", text: "# mine\nhttps://a.com/1;Red chair\n", wantErr: ask},
		{name: "bars", text: "https://a.com/1|x\nhttps://a.com/2|y\n", wantErr: ask},
		{name: "after queries", text: "https://a.com/?id=1,2\nhttps://a.com/?id=3,4\n", wantErr: ask},
		{name: "as text", text: even, options: Options{Form: Text}, want: []string{"1 https://a.com/1,2", "2 https://a.com/3,4"}},
		{name: "as a table", text: even, options: Options{Form: CSV}, want: []string{"1 https://a.com/1", "2 https://a.com/3"}},
		{name: "inside queries", text: "https://a.com/?at=1,2&z=9\nhttps://a.com/?at=3,4&z=9\n", want: []string{"1 https://a.com/?at=1,2&z=9", "2 https://a.com/?at=3,4&z=9"}},
		{name: "sessions", text: "https://a.com/p;session=7\n", want: []string{"1 https://a.com/p;session=7"}},
		{name: "in a comment", text: "https://a.com/ # one, two\n", want: []string{"1 https://a.com/"}},
	})
	checkError(t, Stream("stdin", strings.NewReader(even), Options{}, nil), ask)
}
