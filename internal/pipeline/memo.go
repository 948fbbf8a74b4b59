package pipeline

// memo keeps an answer, or the failure to get one, so that a thousand workspaces cost one call.
type memo[T any] struct {
	asked bool
	value T
	err   error
}

func (m *memo[T]) get(ask func() (T, error)) (T, error) {
	if !m.asked {
		m.value, m.err = ask()
		m.asked = true
	}
	return m.value, m.err
}

// memos keeps one answer for each key.
type memos[K comparable, T any] struct{ all map[K]*memo[T] }

func (m *memos[K, T]) get(key K, ask func() (T, error)) (T, error) {
	if m.all == nil {
		m.all = map[K]*memo[T]{}
	}
	if m.all[key] == nil {
		m.all[key] = &memo[T]{}
	}
	return m.all[key].get(ask)
}
