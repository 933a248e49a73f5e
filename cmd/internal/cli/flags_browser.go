package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/render/browser"
)

func (a *app) addBrowserFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.browser.Path, "browser", "", "the Chrome, Chromium or Edge `PROGRAM` (default: the one installed)")
	cmd.Flags().StringVar(&a.browser.URL, "browser-url", "", "the DevTools `URL` of a browser that is already running")
}

// browserOptions takes the program and the URL from one source, so that a flag for one beats a variable for the other.
func (a *app) browserOptions() browser.Options {
	return cmp.Or(a.browser, browser.Options{Path: os.Getenv("SHEAF_BROWSER"), URL: os.Getenv("SHEAF_BROWSER_URL")}, a.config.browser)
}
