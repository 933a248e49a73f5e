package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

// flagGroups are the headings under which help lists flags. The flags that none of them names come first.
var flagGroups = []struct{ title, flags string }{
	{"Input", "sitemap match no-match dedupe skip-invalid shard url-column id-column input-format encoding stream open"},
	{"Content", "format main-content include exclude extract require"},
	{"Output", "output output-dir ordered since only-changed progress"},
	{"Pace", "concurrency per-host rate robots max-attempts timeout"},
	{"Request", "header header-host user-agent proxy accept-status max-page-bytes allow-private"},
	{"Browser", "render wait wait-for actions block browser browser-url"},
	{"Budget", "credit-budget max-cost max-duration max-bytes failure-threshold"},
	{"Job", "name priority keep resume fresh webhook webhook-events"},
	{"API", "listen tls-cert tls-key"},
	{"Global", "db config quiet help version"},
}

// groupedFlags lists a command's flags under their headings, or if they are few under one.
func groupedFlags(cmd *cobra.Command) string {
	const few = 14
	width := 100
	if columns, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && columns > 0 {
		width = min(columns, 120)
	}
	var all []*pflag.Flag
	for _, set := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		set.VisitAll(func(flag *pflag.Flag) { all = append(all, flag) })
	}
	var sections []string
	section := func(title string, flags []*pflag.Flag) string {
		set := pflag.NewFlagSet(title, pflag.ContinueOnError)
		set.SortFlags = false
		for _, flag := range flags {
			set.AddFlag(flag)
		}
		if len(flags) == 0 {
			return ""
		}
		return fmt.Sprintf("\n\n%s:\n%s", title, strings.TrimRight(set.FlagUsagesWrapped(width), "\n"))
	}
	many := len(all) > few
	for _, group := range flagGroups {
		var flags []*pflag.Flag
		for name := range strings.FieldsSeq(group.flags) {
			if i := slices.IndexFunc(all, func(flag *pflag.Flag) bool { return flag.Name == name }); i >= 0 && (many || group.title == "Global") {
				flags, all = append(flags, all[i]), slices.Concat(all[:i], all[i+1:])
			}
		}
		sections = append(sections, section(group.title+" flags", flags))
	}
	return section("Flags", all) + strings.Join(sections, "")
}

// printUsage puts the examples first, where cobra's own would list sixty flags in one block.
func printUsage(cmd *cobra.Command) error {
	var text strings.Builder
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "Usage:\n  %s COMMAND [flags]", cmd.CommandPath())
	} else {
		fmt.Fprintf(&text, "Usage:\n  %s", cmd.UseLine())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&text, "\n\nExamples:\n%s", cmd.Example)
	}
	other := &cobra.Group{Title: "Commands:"}
	if len(cmd.Groups()) > 0 {
		other.Title = "Set up:"
	}
	for _, group := range append(slices.Clone(cmd.Groups()), other) {
		title := "\n\n" + group.Title
		for _, sub := range cmd.Commands() {
			if sub.GroupID == group.ID && sub.IsAvailableCommand() {
				fmt.Fprintf(&text, "%s\n  %-11s %s", title, sub.Name(), sub.Short)
				title = ""
			}
		}
	}
	text.WriteString(groupedFlags(cmd))
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "\n\n\"%s COMMAND --help\" tells more of each.", cmd.CommandPath())
	}
	_, err := fmt.Fprintln(cmd.OutOrStderr(), text.String())
	return err
}
