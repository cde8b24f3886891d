// Package e2e tests the mdmbatch binary from outside, as users drive it: by
// files, SQL, commands and signals, against a target on loopback.
//
// The harness is in the harness_*_test.go files. Its methods take the test that
// calls them, so that parallel subtests can share one home, daemon and target.
package e2e
