// Package profile is the model of a profile: a calling-context tree, with sparse
// values for each metric, context and location.
//
// Every reader gives a [Source], and every analysis and writer takes one. A
// [Profile] is a Source in memory; a store reads only what is asked of it.
package profile
