package pdf

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/sheaf/sheaf/batch/job"
)

// A sandbox holds the file, a copy of each stream that it reads, and one page's objects.
const (
	usualMemory = 256 << 20
	largeFile   = 48 << 20 // past the default of max_page_bytes
	largeMemory = 1 << 30
)

var usualSandboxes, largeSandboxes = sandboxesOf(usualMemory), sandboxesOf(largeMemory)

// sandboxesOf compiles PDFium, once. That takes seconds, so the machine code is kept in the user's cache folder
// if there is one that works.
func sandboxesOf(memory int) func() (pdfium.Pool, error) {
	return sync.OnceValues(func() (pdfium.Pool, error) {
		if pool, err := cachedPool(memory); err == nil {
			return pool, nil
		}
		return newPool(memory, wazero.NewCompilationCache())
	})
}

func cachedPool(memory int) (pdfium.Pool, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, "sheaf", "pdfium"))
	if err != nil {
		return nil, err
	}
	return newPool(memory, cache)
}

func newPool(memory int, cache wazero.CompilationCache) (pdfium.Pool, error) {
	const wasmPage = 64 << 10
	cores := job.Cores()
	ctx := experimental.WithMemoryAllocator(context.Background(), experimental.MemoryAllocatorFunc(newMemory))
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(ctx, cores),
		MaxTotal: cores,
		// Left nil, these three would give PDFium the whole file system and the process's output.
		FSConfig: wazero.NewFSConfig(),
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(uint32(memory / wasmPage)).
			WithCloseOnContextDone(true).
			WithCompilationCache(cache),
	})
}

// inSandbox gives use a PDFium of its own, which stops after limit or with ctx. Nothing outlives it to reach another file.
func inSandbox(ctx context.Context, fileBytes int, limit time.Duration, use func(*engine) error) error {
	sandboxes, memory := usualSandboxes, usualMemory
	if fileBytes > largeFile {
		sandboxes, memory = largeSandboxes, largeMemory
	}
	pool, err := sandboxes()
	if err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	instance, err := pool.GetInstanceWithContext(context.Background())
	if err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	// Close would call into a PDFium that may have crashed. Kill only frees it.
	defer instance.Kill() //nolint:errcheck // the sandbox is gone either way
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w: it took more than %v", ErrTooLarge, limit))
	defer cancel()
	e := newEngine(ctx, instance)
	err = use(e)
	switch {
	case !e.failed:
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	// Running out of memory looks the same as any other fault inside.
	return fmt.Errorf("%w, or needs more than %d MB of memory", ErrDamaged, memory>>20)
}
