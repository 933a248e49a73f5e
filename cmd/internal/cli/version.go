package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print sheaf's version",
		Example: "  sheaf version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(a.stdout, "sheaf %s (%s, %s/%s)\n", job.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
