package records

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// format is the version of every record that this release writes, and the newest that it reads.
const format = 1

// versioned is embedded in each record.
type versioned struct {
	Format int `json:"format"`
}

func (v *versioned) version() *versioned { return v }

// record is a pointer to a struct that embeds versioned.
type record[T any] interface {
	*T
	version() *versioned
}

// encode gives one line of JSON, which is also what Athena reads.
func encode[T any, P record[T]](value T) ([]byte, error) {
	P(&value).version().Format = format
	data, err := json.Marshal(value)
	return append(data, '\n'), err
}

func decode[T any, P record[T]](data []byte) (*T, error) {
	value := new(T)
	err := json.Unmarshal(data, value)
	// A later format may not fit these types, so its number is the better message.
	if found := P(value).version().Format; found > format {
		return nil, fmt.Errorf("it has format %d, and this rpp reads up to %d: start a new run, with the current rpp", found, format)
	} else if err == nil && found == 0 {
		return nil, fmt.Errorf("it has no format number")
	}
	return value, err
}

func write[T any, P record[T]](ctx context.Context, s *Store, key string, value T) error {
	data, err := encode[T, P](value)
	if err != nil {
		return err
	}
	return s.putOnce(ctx, key, data)
}

func read[T any, P record[T]](ctx context.Context, s *Store, key string) (*T, object, error) {
	data, found, err := s.get(ctx, key)
	if err != nil {
		return nil, found, err
	}
	value, err := decode[T, P](data)
	if err != nil {
		return nil, found, fmt.Errorf("cannot read %s: %w", s.Address(key), err)
	}
	return value, found, nil
}

// Parallel is how many requests one job has under way at S3.
const Parallel = 16

func readAll[T any, P record[T]](ctx context.Context, s *Store, objects []object) ([]*T, error) {
	values := make([]*T, len(objects))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallel)
	for i, item := range objects {
		group.Go(func() (err error) {
			values[i], _, err = read[T, P](ctx, s, item.key)
			return err
		})
	}
	return values, group.Wait()
}
