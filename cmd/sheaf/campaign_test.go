package main

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

// effort chooses between the size that every run of the tests uses and the one for LONG=1.
func effort[T any](quick, long T) T {
	if os.Getenv("LONG") != "" {
		return long
	}
	return quick
}

// seeded gives a test its random choices. SEED=7 makes other ones.
func seeded(t testing.TB, stream uint64) *rand.Rand {
	seed, _ := strconv.ParseUint(os.Getenv("SEED"), 10, 64) // unset is 0
	t.Logf("SEED=%d", seed)
	return rand.New(rand.NewPCG(seed, stream))
}
