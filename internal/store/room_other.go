//go:build !linux && !darwin

package store

import "math"

// diskRoom sets no limit, so a full disk shows only when a write fails.
func diskRoom(string, int64) int64 { return math.MaxInt64 }
