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
