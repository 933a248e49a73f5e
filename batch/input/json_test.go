package input

import (
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

func TestMetaMayNestToItsLimit(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth) }
	checkReadings(t, []string{"list.jsonl"}, []reading{{
		name: "meta", text: `{"url":"a.com","meta":` + nested(100) + "}\n" + `{"url":"a.com","meta":` + nested(101) + "}\n",
		want: []string{"1 https://a.com meta=" + nested(100), `2 ! "meta" is nested more than 100 deep`},
	}})
}

func TestJSONIsReadWhateverItsFileIsCalled(t *testing.T) {
	checkReadings(t, []string{"list.json", "list.jsonl", "list.txt", "stdin"}, []reading{
		{name: "array", text: "[\n\"a.com\",\n{\n\"url\": \"https:\\/\\/b.com\"\n},\n\n\"c.com\"]", want: []string{"2 https://a.com", "3 https://b.com", "7 https://c.com"}},
		{name: "urls", text: `{"urls": ["a.com"], "items": null}`, want: []string{"1 https://a.com"}},
		{name: "items", text: "{\n\"Items\": [\n{\"URL\": \"a.com\", \"externalId\": \"x\"}]}", want: []string{"3 https://a.com id=x"}},
		{name: "lines", text: "{\"url\":\"a.com\"}\n\n\"b.com\"\n", want: []string{"1 https://a.com", "3 https://b.com"}},
		{name: "indented objects", text: "{\n\"url\":\"a.com\"\n}\n{\n\"url\":\"b.com\"\n}\n", want: []string{"1 https://a.com", "4 https://b.com"}},
		{name: "huge number as id", text: `{"url":"a.com","external_id":12345678901234567890123}`, want: []string{"1 https://a.com id=12345678901234567890123"}},
		{name: "meta unchanged", text: `[{"url":"a.com","meta": {"b": 1.50, "a": ["<é> \u00e9"]}}]`, want: []string{`1 https://a.com meta={"b":1.50,"a":["<é> \u00e9"]}`}},
		{name: "nulls", text: `[{"url":"a.com","meta":null,"external_id":null,"timeout":null}]`, want: []string{"1 https://a.com"}},
		{name: "settings of neighbours", text: `[{"url":"a.com","robots":false},{"robots":false,"url":"b.com"},{"url":"c.com"},{"url":"d.com","Robots":true}]`,
			want: []string{`1 https://a.com set={"robots":false}`, `1 https://b.com set={"robots":false}`, "1 https://c.com", `1 https://d.com set={"robots":true}`}},
		{name: "result line with a large page",
			text: `{"seq":4,"external_id":"x","url":"https://a.com","status":"succeeded","result":{"html":"` + strings.Repeat("x", 2<<20) + "\"}}\n\"b.com\"",
			want: []string{"1 https://a.com id=x", "2 https://b.com"}},
	})
}

func TestBadItemSpoilsOnlyItself(t *testing.T) {
	for bad, problem := range map[string]string{
		`{"url":"a.com","timout":5}`:              `"timout": unknown setting; did you mean "timeout"?`,
		`{"ulr":"a.com"}`:                         `"ulr": unknown setting; did you mean "url"?`,
		`{"url":"a.com","colour":"red"}`:          `"colour": unknown setting; data of your own goes under "meta"`,
		`{"url":"a.com","concurrency":5}`:         `"concurrency": this is a setting of the job`,
		`{"url":"a.com","url":"b.com"}`:           `"url" is there twice`,
		`{"url":["a.com"]}`:                       `want a string under "url"`,
		`{}`:                                      `want a string under "url"`,
		`{"url":"a.com","external_id":[1]}`:       `want a string or a number`,
		`{"url":"a.com/\ud83d"}`:                  "a string holds half of a character",
		`7`:                                       "want a URL in quotes",
		"\"a.com/caf\xe9\"":                       "the text is not UTF-8",
		"{\"url\":\"a.com\",\"meta\": \"\xe9 \"}": "the text is not UTF-8",
		`{"url":"a.com","meta":"` + strings.Repeat("x", 1<<20) + `"}`: "external_id, meta and settings together",
	} {
		want := []string{"1 https://y.com", "2 ! " + problem, "3 https://z.com"}
		checkReadings(t, []string{"stdin"}, []reading{
			{name: "array/" + problem, text: "[\"y.com\",\n" + bad + ",\n\"z.com\"]", want: want},
			{name: "lines/" + problem, text: "\"y.com\"\n" + bad + "\n\"z.com\"", want: want},
		})
	}
	checkReadings(t, []string{"list.jsonl"}, []reading{
		{name: "syntax", text: "{\"url\":\"a.com\"\n{url:1}\n\"a.com\",\nhttps://b.com\n",
			want: []string{"1 ! the JSON is cut short", "2 ! not valid JSON", "3 ! not valid JSON Lines", "4 https://b.com"}},
	})
}

func TestBrokenJSONIsRefusedAtItsLine(t *testing.T) {
	checkReadings(t, []string{"list.json"}, []reading{
		{name: "missing comma", text: "[\n\"a.com\"\n\"b.com\"\n]", wantErr: "list.json:3: not valid JSON"},
		{name: "inside an item", text: "[\n{\"url\":\"a.com\",\n\"meta\":{\n\"n\":NaN\n}}\n]", wantErr: "list.json:4: not valid JSON"},
		{name: "far down", text: "[\n" + strings.Repeat("\"a.com\",\n", 9000) + "oops\n]", wantErr: "list.json:9002: not valid JSON"},
		{name: "cut short", text: "{\"urls\":[\n\"a.com\"", wantErr: "list.json:2: the JSON is cut short"},
		{name: "two lists", text: `{"urls":[],"items":[]}`, wantErr: "want one array"},
		{name: "mistyped list", text: "{\n\"itmes\":[\"a.com\"]}", wantErr: `did you mean "items"?`},
		{name: "mistyped setting", text: `{"urls":["a.com"],"concurency":2}`, wantErr: `"concurency": unknown setting; did you mean "concurrency"?`},
		{name: "url beside a list", text: `{"urls":["a.com"],"url":"b.com"}`, wantErr: "belong in an item"},
		{name: "endless nesting", text: "[{\"meta\":" + strings.Repeat("[", 1<<20), wantErr: "nested more than 10000 deep"},
	})
}

func TestSettingsBesideTheItemsAreTheJobs(t *testing.T) {
	list := newList(t, Options{})
	if err := list.AddReader("job.json", strings.NewReader(`{"formats":["text"],"items":["a.com"],"max_attempts":1}`)); err != nil {
		t.Fatal(err)
	}
	settings := job.Defaults()
	if err := list.Settings.Apply(&settings); err != nil || settings.MaxAttempts != 1 || !slices.Equal(settings.Formats, []job.Format{job.Text}) {
		t.Errorf("got %+v, %v", settings, err)
	}
}
