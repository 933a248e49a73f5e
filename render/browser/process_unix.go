//go:build unix

package browser

import (
	"os"
	"os/exec"
	"syscall"
)

// inherit gives the browser its pipes as descriptors 3 and 4. In a process group of its own it does not get
// the terminal's Ctrl-C, after which the pages in flight are still to finish.
func inherit(cmd *exec.Cmd, in, out *os.File) error {
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{in, out}, &syscall.SysProcAttr{Setpgid: true}
	return nil
}

// kill ends the browser and its helpers.
func kill(process *os.Process) {
	_ = syscall.Kill(-process.Pid, syscall.SIGKILL) // they may have ended
}
