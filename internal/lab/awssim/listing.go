package awssim

import (
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// indexed is s3mem with a listing that costs what it returns, as S3's does. s3mem's own walks the whole bucket.
type indexed struct {
	*s3mem.Backend
	mu sync.Mutex
	// sorted holds each bucket's whole listing, until the next write.
	sorted map[string][]*gofakes3.Content
}

func (b *indexed) forget(bucket string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.sorted, bucket)
}

func (b *indexed) PutObject(bucket, key string, meta map[string]string, body io.Reader, size int64, conditions *gofakes3.PutConditions) (gofakes3.PutObjectResult, error) {
	defer b.forget(bucket)
	return b.Backend.PutObject(bucket, key, meta, body, size, conditions)
}

func (b *indexed) DeleteObject(bucket, key string) (gofakes3.ObjectDeleteResult, error) {
	defer b.forget(bucket)
	return b.Backend.DeleteObject(bucket, key)
}

func (b *indexed) whole(bucket string) ([]*gofakes3.Content, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if contents, known := b.sorted[bucket]; known {
		return contents, nil
	}
	list, err := b.Backend.ListBucket(bucket, nil, gofakes3.ListBucketPage{})
	if err != nil {
		return nil, err
	}
	b.sorted[bucket] = list.Contents
	return list.Contents, nil
}

// ListBucket serves only the listings for a prefix's first key from the index. Many of those come with no write between.
func (b *indexed) ListBucket(bucket string, prefix *gofakes3.Prefix, page gofakes3.ListBucketPage) (*gofakes3.ObjectList, error) {
	if prefix == nil || prefix.HasDelimiter || page.MaxKeys != 1 || page.Marker != "" {
		return b.Backend.ListBucket(bucket, prefix, page)
	}
	contents, err := b.whole(bucket)
	at, _ := slices.BinarySearchFunc(contents, prefix.Prefix, func(item *gofakes3.Content, key string) int { return strings.Compare(item.Key, key) })
	matches := func(i int) bool { return i < len(contents) && strings.HasPrefix(contents[i].Key, prefix.Prefix) }
	list := gofakes3.NewObjectList()
	if matches(at) {
		// The caller writes to what it is given.
		list.Add(new(*contents[at]))
	}
	if matches(at + 1) {
		list.IsTruncated, list.NextMarker = true, contents[at].Key
	}
	return list, err
}
