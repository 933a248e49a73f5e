package pdf

import (
	"context"
	"fmt"
	"io"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// maxMemory is the most that one sandbox may hold, the file included.
const maxMemory = 512 << 20

// sandboxes compiles PDFium, once. That takes seconds, so the machine code is kept in the user's cache folder
// if there is one that works.
var sandboxes = sync.OnceValues(func() (pdfium.Pool, error) {
	if pool, err := cachedPool(); err == nil {
		return pool, nil
	}
	return newPool(wazero.NewCompilationCache())
})

func cachedPool() (pdfium.Pool, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, "sheaf", "pdfium"))
	if err != nil {
		return nil, err
	}
	return newPool(cache)
}

func newPool(cache wazero.CompilationCache) (pdfium.Pool, error) {
	const wasmPage = 64 << 10
	cores := runtime.GOMAXPROCS(0)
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
			WithMemoryLimitPages(maxMemory / wasmPage).
			WithCloseOnContextDone(true).
			WithCompilationCache(cache),
	})
}

// memory is a sandbox's. It grows by doubling: the runtime's smaller steps leave three times its size as garbage.
type memory struct{ bytes []byte }

func newMemory(_, _ uint64) experimental.LinearMemory { return &memory{} }

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.bytes)) {
		m.bytes = append(make([]byte, 0, 1<<bits.Len64(size-1)), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

// Free leaves the memory to the collector, since a call that timed out may still be running in it.
func (m *memory) Free() {}

// inSandbox gives use a PDFium of its own, and stops it after limit. Nothing outlives it to reach another file.
func inSandbox(limit time.Duration, use func(pdfium.Pdfium) error) error {
	pool, err := sandboxes()
	if err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	instance, err := pool.GetInstanceWithContext(context.Background())
	if err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	// Close would call into a PDFium that may have crashed. Kill only frees it.
	kill := sync.OnceValue(instance.Kill)
	defer kill() //nolint:errcheck // the sandbox is gone either way
	timer := time.AfterFunc(limit, func() { _ = kill() })
	err = use(instance)
	if !timer.Stop() {
		return fmt.Errorf("%w: it took more than %v", ErrTooLarge, limit)
	}
	return err
}
