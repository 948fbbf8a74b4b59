// Package memo keeps answers, so that a thousand workspaces cost one call.
package memo

// Value keeps an answer, or the failure to get one.
type Value[T any] struct {
	asked bool
	value T
	err   error
}

// Get asks only the first time.
func (m *Value[T]) Get(ask func() (T, error)) (T, error) {
	if !m.asked {
		m.value, m.err = ask()
		m.asked = true
	}
	return m.value, m.err
}

// Of gives a value that has its answer.
func Of[T any](answer T) Value[T] { return Value[T]{asked: true, value: answer} }

// Known gives the answer, if there is one, and asks nothing.
func (m *Value[T]) Known() (T, bool) { return m.value, m.asked && m.err == nil }

// Answered gives a copy, which asks again after a failure.
func (m *Value[T]) Answered() Value[T] {
	if m.err != nil {
		return Value[T]{}
	}
	return *m
}

// Map keeps one answer for each key.
type Map[K comparable, T any] struct{ all map[K]*Value[T] }

// Get asks only the first time for each key.
func (m *Map[K, T]) Get(key K, ask func() (T, error)) (T, error) {
	if m.all == nil {
		m.all = map[K]*Value[T]{}
	}
	if m.all[key] == nil {
		m.all[key] = &Value[T]{}
	}
	return m.all[key].Get(ask)
}

// Answered gives a copy without the failures.
func (m *Map[K, T]) Answered() (copied Map[K, T]) {
	for key, value := range m.all {
		if answer, known := value.Known(); known {
			_, _ = copied.Get(key, func() (T, error) { return answer, nil })
		}
	}
	return copied
}
