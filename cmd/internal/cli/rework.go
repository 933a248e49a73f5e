package cli

import (
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
)

// reworkFlags are the flags of the commands that work a stored job.
type reworkFlags struct {
	settings settingFlags
	output   *outputFlags
}

func (a *app) addReworkFlags(cmd *cobra.Command) reworkFlags {
	a.addWorkFlags(cmd)
	return reworkFlags{output: addOutputFlags(cmd), settings: addSettingFlags(cmd.Flags(), adjustableSettings, false)}
}

// rework claims a stored job, gives it the limits and the output of the flags, and works it. check may refuse the job
// before anything has changed, and prepare runs just before the work.
func (a *app) rework(service *batch.Service, j job.Job, flags reworkFlags, o workOptions,
	check func(*job.Job, *job.Settings) error, prepare func(*batch.Claim) error) error {
	claim, err := service.Claim(j)
	if err != nil {
		return err
	}
	defer claim.Release()
	settings, err := flags.settings.adjusted(claim.Job.Settings)
	if err != nil {
		return err
	}
	destination, err := flags.output.destination(claim.Job.Destination, &settings, a.dbPath())
	if err != nil {
		return err
	}
	if err := check(&claim.Job, &settings); err != nil {
		return err
	}
	target, err := output.Reserve(destination, a.stdout)
	if err != nil {
		return err
	}
	defer target.Release()
	if err := service.Adjust(claim, settings, destination); err != nil {
		return err
	}
	if err := prepare(claim); err != nil {
		return err
	}
	return a.work(service, claim, target, o)
}
