package tracer

// SmallQueue lets a test fill the queue with few events.
func SmallQueue(s *settings) error {
	s.queue = 128 << 10
	return nil
}
