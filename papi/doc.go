// Package papi lists and reads events: those that libraries declare with package
// sde, the kernel's perf events, and the Go runtime's metrics.
//
// An [EventSet] counts any mix of them over an interval, for the process or for
// one goroutine, and can call a handler each time one gains a threshold.
// [WatchRegions] totals them by path of nested regions. [Events] lists them, and
// [Snapshot] reads every series for an exporter.
//
// # Event names
//
//	sde:::cache::hits                  a library's event
//	sde:::http::requests{code=200}     its series with that label
//	sde:::cache::wait:P99              a statistic: CNT SUM MIN Q1 MED Q3 MAX, or a percentile
//	sde:::db::"slow queries"           other characters than letters, digits and _./- are quoted
//	sde:::db::queries?                 one that may not exist, or not yet
//	perf::page-faults, PAPI_TOT_INS    kernel events
//	go:::/gc/heap/allocs:bytes         runtime/metrics
//	ipc=PAPI_TOT_INS / PAPI_TOT_CYC    a derived event; operators have spaces around them
//
// Times are in seconds.
package papi
