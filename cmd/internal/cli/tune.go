package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneRuntime sets the collector and the scheduler for sheaf's work. The caller keeps the ballast alive.
func tuneRuntime() (ballast []byte) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	// Go looks at the network only from a thread with nothing to run, so answers would wait behind conversions and commits.
	// Two spare threads take a twentieth off a fast job. Under a container's quota they would only get the process throttled.
	if cores := runtime.NumCPU(); os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) == cores {
		runtime.GOMAXPROCS(cores + 2)
	}
	// The live heap is a few MB, so the collector would run hundreds of times a second. Memory that is never touched
	// spaces it out and takes no RAM, and unlike a memory limit it cannot make the collector thrash on a huge page.
	// With these figures garbage grows to 36 MB and half the live heap.
	return make([]byte, 72<<20)
}
