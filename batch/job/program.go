package job

import (
	"os"
	"runtime"
	"runtime/debug"
	"strings"
)

// Version is the version of sheaf that the Go toolchain recorded in this program, or "dev".
func Version() string {
	const module = "github.com/sheaf/sheaf"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if version, tagged := strings.CutPrefix(m.Version, "v"); tagged && m.Path == module {
				return version
			}
		}
	}
	return "dev"
}

// Cores is how many goroutines should compute at once. The command line runs more threads than that, unless the user has chosen their number.
func Cores() int {
	if os.Getenv("GOMAXPROCS") != "" {
		return runtime.GOMAXPROCS(0)
	}
	return min(runtime.GOMAXPROCS(0), runtime.NumCPU())
}
