package papi

var _ Notifier = (*perfMeter)(nil)

// A perfAlarm is a request to hear of one event's growth during the next run.
type perfAlarm struct {
	threshold int64
	reached   func(total int64)
}

// Notify takes on the events for which the kernel's interrupts beat polling.
func (m *perfMeter) Notify(index int, threshold int64, reached func(total int64)) bool {
	if !m.set.CanAlarm(index, threshold) {
		return false
	}
	if m.wanted == nil {
		m.wanted = map[int]perfAlarm{}
	}
	m.wanted[index] = perfAlarm{threshold, reached}
	return true
}

// arm follows the set's start, so that an alarm never runs ahead of its count.
func (m *perfMeter) arm() error {
	for index, alarm := range m.wanted {
		stop, err := m.set.Alarm(index, alarm.threshold, func(atLeast uint64) {
			m.mu.Lock()
			total := max(m.set.Total(index), atLeast)
			m.mu.Unlock()
			alarm.reached(int64(total))
		})
		if err != nil {
			return err
		}
		m.armed = append(m.armed, stop)
	}
	return nil
}

// disarm waits for alarms, which take m.mu.
func (m *perfMeter) disarm() {
	for _, stop := range m.armed {
		stop()
	}
	m.armed, m.wanted = nil, nil
}
