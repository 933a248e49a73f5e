// Package job is sheaf's vocabulary: settings, items, results, job states and error codes.
// It does no I/O and imports no other package of sheaf.
package job
