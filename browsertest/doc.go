// Package browsertest drives sdectl view in Chromium. It is a module of its own, so
// that users do not download or build the browser's driver.
//
// With SDEKIT_SCREENSHOTS set to a folder, the tests leave pictures there.
package browsertest
