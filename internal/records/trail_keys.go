package records

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"
)

// repoDepth counts the parts of audit/PHASE/OWNER/NAME/.
const repoDepth = 4

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// eachEventKey walks down from the span's folders, through owners, to each repository's days. An object that lies
// where no event should is among the keys, so that it is reported. Calls of found never overlap.
func (s *Store) eachEventKey(ctx context.Context, span Span, found func(key string)) error {
	var folders []string
	for _, folder := range span.Folders {
		if len(span.Repos) == 0 {
			folders = append(folders, string(folder)+"/")
		}
		for _, repo := range span.Repos {
			folders = append(folders, folder.Prefix(repo))
		}
	}
	slices.Sort(folders)
	for folders = slices.Compact(folders); len(folders) > 0; {
		var below []string
		var mu sync.Mutex
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(Parallel)
		for _, folder := range folders {
			group.Go(func() error {
				return s.listTrail(ctx, folder, span, func(subfolders, keys []string) {
					mu.Lock()
					defer mu.Unlock()
					below = append(below, subfolders...)
					for _, key := range keys {
						found(key)
					}
				})
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		folders = below
	}
	return nil
}

// listTrail gives what lies directly in a folder above the repositories, or all of a repository's keys in the span. Those
// come a thousand to a listing however many days they fill, and the days outside the span are leapt over.
func (s *Store) listTrail(ctx context.Context, folder string, span Span, page func(subfolders, keys []string)) error {
	request := &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &folder}
	if strings.Count(folder, "/") < repoDepth {
		request.Delimiter = new("/")
	}
	first, last := day(span.First), day(span.Last)
	for {
		answer, err := s.s3.ListObjectsV2(ctx, request)
		if err != nil {
			return s.failed("list", folder, err)
		}
		var subfolders, keys []string
		for _, common := range answer.CommonPrefixes {
			subfolders = append(subfolders, aws.ToString(common.Prefix))
		}
		leapTo := ""
		for _, item := range answer.Contents {
			key := aws.ToString(item.Key)
			name, _, inFolder := strings.Cut(strings.TrimPrefix(key, folder), "/")
			_, notDay := time.Parse(time.DateOnly, name)
			switch leapTo = ""; {
			case inFolder && notDay == nil && name < first:
				leapTo = first
			case inFolder && notDay == nil && name > last:
				leapTo = ":" // It sorts after every digit.
			// S3's console marks a folder with an empty object of the folder's name.
			case !strings.HasSuffix(key, "/"):
				keys = append(keys, key)
			}
		}
		if page(subfolders, keys); !aws.ToBool(answer.IsTruncated) {
			return nil
		}
		if request.ContinuationToken, request.StartAfter = answer.NextContinuationToken, nil; leapTo != "" {
			request.ContinuationToken, request.StartAfter = nil, new(folder+leapTo)
		}
	}
}
