// Command sheaf is a local-first batch scraper: it turns lists of URLs into JSON Lines.
package main

import (
	"os"

	"github.com/sheaf/sheaf/cmd/internal/cli"
)

func main() { os.Exit(cli.Main()) }
