// Package e2e holds the tests that drive a whole Liaison through its public
// interfaces, on the embedded backend. Each file checks the promises of one topic.
package e2e
