package browser

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// inherit gives the browser its pipes as handles. In a process group of its own it does not get
// the console's Ctrl-C, after which the pages in flight are still to finish.
func inherit(cmd *exec.Cmd, in, out *os.File) error {
	handles := []syscall.Handle{syscall.Handle(in.Fd()), syscall.Handle(out.Fd())}
	for _, handle := range handles {
		if err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return err
		}
	}
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", handles[0], handles[1]))
	cmd.SysProcAttr = &syscall.SysProcAttr{AdditionalInheritedHandles: handles, CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return nil
}

// kill ends the browser, whose helpers end with it.
func kill(process *os.Process) {
	_ = process.Kill() // it may have ended
}
