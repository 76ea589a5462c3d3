// Package action sorts steps by their key in a file, which is also their action in a trace.
package action

import "slices"

// Writes reports whether the step sends a change to the API server.
func Writes(key string) bool {
	return slices.Contains([]string{"apply", "patch", "replace", "delete", "evict"}, key)
}

// Acts reports whether the step does more than look and wait.
func Acts(key string) bool {
	return !slices.Contains([]string{"await", "expect", "keep", "get", "sleep"}, key)
}
