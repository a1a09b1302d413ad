//go:build !sdeoff

package rt

// Enabled is false under the sdeoff tag, so that code behind it is compiled away.
const Enabled = true
