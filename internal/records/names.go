package records

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/registry"
)

// OtherNames lists the workspaces, besides the known ones, that have been applied or compared with the default branch.
// It is how a pattern's are found without the code. An auditor may read all that it asks for.
func (r *Repo) OtherNames(ctx context.Context, known []*registry.Workspace) ([]registry.WorkspaceName, error) {
	_, locks, err := r.store.listFolder(ctx, Locks.Prefix(r.name))
	if err != nil {
		return nil, err
	}
	states, _, err := r.store.listFolder(ctx, Runs.Prefix(r.name)+ComparisonsFolder+"/")
	if err != nil {
		return nil, err
	}
	skipped := map[string]bool{}
	for _, workspace := range known {
		skipped[r.comparisonPrefix(workspace.State)] = true
	}
	states = slices.DeleteFunc(states, func(prefix string) bool { return skipped[prefix] })
	names := make([]registry.WorkspaceName, len(states))
	for _, key := range locks {
		names = append(names, registry.WorkspaceName(strings.TrimSuffix(strings.TrimPrefix(key, Locks.Prefix(r.name)), ".json")))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallel)
	for i, prefix := range states {
		group.Go(func() error {
			comparison, err := r.newestComparison(ctx, prefix)
			names[i] = comparison.Workspace
			return err
		})
	}
	return names, group.Wait()
}

func (s *Store) listFolder(ctx context.Context, prefix string) (folders, keys []string, err error) {
	pages := s3.NewListObjectsV2Paginator(s.s3, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix, Delimiter: new("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, nil, s.failed("list", prefix, err)
		}
		for _, folder := range page.CommonPrefixes {
			folders = append(folders, aws.ToString(folder.Prefix))
		}
		for _, item := range page.Contents {
			keys = append(keys, aws.ToString(item.Key))
		}
	}
	return folders, keys, nil
}
