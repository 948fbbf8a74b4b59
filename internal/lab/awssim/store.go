package awssim

import (
	"bytes"
	"encoding/hex"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/rpp-project/rpp/internal/lab/clock"
)

// store holds the lab's own buckets in memory.
type store struct {
	backend *indexed
	handler http.Handler
	// mu is held for each write.
	mu sync.Mutex
}

func newStore(clock *clock.Clock) *store {
	backend := &indexed{Backend: s3mem.New(s3mem.WithTimeSource(clock)), sorted: map[string][]*gofakes3.Content{}}
	// Clients sign with the real time, which falls behind the lab's.
	fake := gofakes3.New(backend, gofakes3.WithTimeSource(clock), gofakes3.WithTimeSkewLimit(0), gofakes3.WithoutVersioning())
	return &store{backend: backend, handler: fake.Server()}
}

func (s *store) owns(bucket string) bool {
	exists, err := s.backend.BucketExists(bucket)
	return err == nil && exists
}

// etag is empty for a missing object.
func (s *store) etag(bucket, key string) string {
	object, err := s.backend.HeadObject(bucket, key)
	if err != nil {
		return ""
	}
	return hex.EncodeToString(object.Hash)
}

// Object is an object in S3.
type Object struct {
	Bucket, Key string
	Body        []byte
	// KMSKey is the key that the write named, or empty.
	KMSKey   string
	Modified time.Time
}

// CreateBucket makes a bucket, unless it exists.
func (s *Server) CreateBucket(name string) error {
	if s.store.owns(name) {
		return nil
	}
	return s.store.backend.CreateBucket(name)
}

// Object reads an object. It gives nil when there is none.
func (s *Server) Object(bucket, key string) (*Object, error) {
	stored, err := s.store.backend.GetObject(bucket, key, nil)
	if gofakes3.HasErrorCode(err, gofakes3.ErrNoSuchKey) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(stored.Contents)
	if err != nil {
		return nil, err
	}
	modified, err := http.ParseTime(stored.Metadata["Last-Modified"])
	return &Object{Bucket: bucket, Key: key, Body: body, KMSKey: stored.Metadata[kmsKeyHeader], Modified: modified}, err
}

// Objects reads every object whose key starts with the prefix, in order of key.
func (s *Server) Objects(bucket, prefix string) ([]Object, error) {
	list, err := s.store.backend.ListBucket(bucket, nil, gofakes3.ListBucketPage{})
	if err != nil {
		return nil, err
	}
	var objects []Object
	for _, entry := range list.Contents {
		if !strings.HasPrefix(entry.Key, prefix) {
			continue
		}
		object, err := s.Object(bucket, entry.Key)
		if err != nil {
			return nil, err
		}
		if object != nil {
			objects = append(objects, *object)
		}
	}
	return objects, nil
}

// Put writes an object past every policy. An object that exists keeps its metadata.
func (s *Server) Put(bucket, key string, body []byte) error {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	metadata := map[string]string{"Last-Modified": s.config.Clock.Now().Format(http.TimeFormat)}
	if old, err := s.store.backend.HeadObject(bucket, key); err == nil {
		maps.Copy(metadata, old.Metadata)
	}
	// With the old checksum the SDK would notice the change, and S3 never serves a wrong one.
	maps.DeleteFunc(metadata, func(name, _ string) bool { return strings.HasPrefix(name, "X-Amz-Checksum-") })
	_, err := s.store.backend.PutObject(bucket, key, metadata, bytes.NewReader(body), int64(len(body)), nil)
	return err
}

// Delete removes an object past every policy.
func (s *Server) Delete(bucket, key string) error {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	_, err := s.store.backend.DeleteObject(bucket, key)
	return err
}
