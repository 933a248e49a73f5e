package pdf

import (
	"context"
	"encoding/binary"
	"math"
	"reflect"
	"runtime"

	"github.com/klippa-app/go-pdfium"
)

// An engine calls PDFium's C functions in a sandbox. Each call costs a goroutine, and go-pdfium's own wrappers
// make four calls to fetch one character's box.
//
// After a fault every call gives 0, and all memory reads as zeros.
type engine struct {
	ctx       context.Context
	module    reflect.Value
	memory    guestMemory
	functions map[string]function
	stack     [8]uint64
	calls     int
	failed    bool

	out uint64 // the address of outBytes, for what a function gives through pointers
}

const outBytes = 256

type function interface {
	CallWithStack(ctx context.Context, stack []uint64) error
}

type guestMemory interface {
	Read(address, size uint32) ([]byte, bool)
	Write(address uint32, bytes []byte) bool
}

// newEngine takes reflection because go-pdfium hands out its module under types that cannot be named.
func newEngine(ctx context.Context, instance pdfium.Pdfium) *engine {
	module := reflect.ValueOf(instance.GetImplementation()).Elem().FieldByName("Module")
	memory, _ := reflect.TypeAssert[guestMemory](module.MethodByName("Memory").Call(nil)[0])
	e := &engine{ctx: ctx, module: module, memory: memory, functions: map[string]function{}}
	e.out = e.allocate(outBytes)
	return e
}

// call gives the bits of the function's result.
func (e *engine) call(name string, args ...uint64) uint64 {
	if e.failed {
		return 0
	}
	f := e.functions[name]
	if f == nil {
		f, _ = reflect.TypeAssert[function](e.module.MethodByName("ExportedFunction").Call([]reflect.Value{reflect.ValueOf(name)})[0])
		e.functions[name] = f
	}
	if e.calls++; e.calls%128 == 0 {
		runtime.Gosched() // lets those goroutines end while their stacks are warm
	}
	copy(e.stack[:], args)
	if e.failed = f.CallWithStack(e.ctx, e.stack[:]) != nil; e.failed {
		return 0
	}
	return e.stack[0]
}

// pointer calls a function that gives a pointer or a handle.
func (e *engine) pointer(name string, args ...uint64) uint64 {
	return uint64(uint32(e.call(name, args...)))
}

// number calls a function that gives an int or a bool.
func (e *engine) number(name string, args ...uint64) int { return int(int32(e.call(name, args...))) }

func (e *engine) allocate(size int) uint64 {
	address := e.pointer("malloc", uint64(max(size, 1)))
	e.failed = e.failed || address == 0
	return address
}

// put copies bytes into the sandbox.
func (e *engine) put(bytes []byte) (address uint64) {
	address = e.allocate(len(bytes))
	e.failed = e.failed || !e.memory.Write(uint32(address), bytes)
	return address
}

// bytes is valid until the next call.
func (e *engine) bytes(address uint64, size int) []byte {
	if !e.failed {
		if bytes, ok := e.memory.Read(uint32(address), uint32(size)); ok {
			return bytes
		}
	}
	e.failed = true
	return make([]byte, size)
}

// floats calls a function whose last argument points to a rectangle or a matrix.
func (e *engine) floats(name string, args ...uint64) (values [4]float32) {
	if e.number(name, append(args, e.out)...) != 0 {
		out := e.bytes(e.out, 16)
		for i := range values {
			values[i] = math.Float32frombits(binary.LittleEndian.Uint32(out[4*i:]))
		}
	}
	return values
}
