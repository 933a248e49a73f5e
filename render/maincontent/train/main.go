// Command train fits the model that package maincontent embeds, or measures that fit by cross-validation.
// The same corpus and flags give the same result.
//
//	go run ./render/maincontent/train -corpus DIR
//	go run ./render/maincontent/train -corpus DIR -o render/maincontent/model.bin
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
)

func main() {
	corpus := flag.String("corpus", "", "a `folder` with truth.jsonl.gz and html/ID.html.gz")
	out := flag.String("o", "", "train on every page and write the model to this `file`, instead of cross-validating")
	split := flag.Uint64("split", 1, "which way to deal the domains into folds")
	flag.Parse()
	if err := run(os.Stdout, *corpus, *out, *split); err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(1)
	}
}

func run(report io.Writer, corpus, out string, split uint64) error {
	if corpus == "" {
		return errors.New("name the corpus's folder with -corpus")
	}
	examples, err := readExamples(corpus)
	if err != nil {
		return err
	}
	if out == "" {
		return crossValidate(report, corpus, examples, split)
	}
	data, err := fit(examples).Encode()
	if err != nil {
		return err
	}
	return os.WriteFile(out, data, 0o644)
}
