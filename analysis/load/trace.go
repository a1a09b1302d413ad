package load

// IsTrace reports whether a file is a trace and nothing else. It reads from no pipe, whose bytes would be lost.
func IsTrace(path string) bool { return ofHead(peek(path)).isTrace() }
