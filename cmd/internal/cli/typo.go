package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/batch/job"
)

// suggestFlag adds the nearest flag to the refusal of an unknown one.
func suggestFlag(cmd *cobra.Command, err error) error {
	if short, _, quotesRest := strings.Cut(err.Error(), " in -"); quotesRest && strings.HasPrefix(short, "unknown shorthand flag") {
		return errors.New(short) // the rest can be a secret
	}
	name, unknown := strings.CutPrefix(err.Error(), "unknown flag: --")
	if !unknown {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if nearest := job.Nearest(name, names); nearest != "" {
		return fmt.Errorf("%w; did you mean --%s?", err, nearest)
	}
	return err
}

func withSubcommands(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(subcommands...)
	refuseOtherWords(cmd)
	return cmd
}

// refuseOtherWords makes cmd refuse a word that is none of its subcommands, where cobra would print help and succeed.
func refuseOtherWords(cmd *cobra.Command) {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return usagef("unknown command %q; did you mean %s?", args[0], cmp.Or(job.Nearest(args[0], names), strings.Join(names, " or ")))
	}
}
