//go:build !linux

package output

import "os"

func startSync(*os.File) {}

// syncPage and syncPages together make a folder's files durable. Here each file needs its own sync.
func syncPage(file *os.File) error { return file.Sync() }

func syncPages(*os.File) error { return nil }
