package awssim

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
)

const kmsKeyHeader = "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"

// plainParameters are those of listing, reading and writing objects. Any other names a feature that the lab lacks.
var plainParameters = []string{
	"x-id", "list-type", "prefix", "delimiter", "max-keys", "marker", "continuation-token", "start-after",
	"encoding-type", "fetch-owner", "uploads", "uploadId", "partNumber",
}

// BucketARN gives a bucket's ARN.
func BucketARN(bucket string) string { return "arn:aws:s3:::" + bucket }

// bucketAndKey reads a path-style address, which SDKs use when the endpoint is an IP address.
func bucketAndKey(r *http.Request) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	return bucket, key
}

// s3Access gives what a request asks for. Its action is empty when the lab has no stand-in for it.
func s3Access(r *http.Request) access {
	bucket, key := bucketAndKey(r)
	a := access{action: s3Action(r, key), resource: BucketARN(bucket), keys: map[string]string{}}
	if key != "" {
		a.resource += "/" + key
	}
	if query := r.URL.Query(); query.Has("prefix") {
		a.keys[KeyPrefix] = query.Get("prefix")
	}
	for name, header := range map[string]string{KeyIfNoneMatch: "If-None-Match", keyIfMatch: "If-Match", keyKMSKey: kmsKeyHeader} {
		if value := r.Header.Get(header); value != "" {
			a.keys[name] = value
		}
	}
	return a
}

func s3Action(r *http.Request, key string) string {
	for name := range r.URL.Query() {
		if !slices.Contains(plainParameters, name) {
			return ""
		}
	}
	switch {
	case isRead(r) && key == "":
		return "s3:ListBucket"
	case isRead(r):
		return "s3:GetObject"
	case key == "" || r.Header.Get("X-Amz-Copy-Source") != "":
		return ""
	case r.Method != http.MethodDelete:
		return "s3:PutObject"
	case r.URL.Query().Has("uploadId"):
		return "s3:AbortMultipartUpload"
	}
	return "s3:DeleteObject"
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func (s *Server) serveS3(w http.ResponseWriter, r *http.Request, caller *Session) *fault {
	a := s3Access(r)
	if a.action == "" {
		return unsupported(r.Method + " " + r.URL.RequestURI())
	}
	if !s.may(caller, a) {
		return denied(caller.ARN, a)
	}
	// gofakes3 would keep the token with the object and show it to readers.
	r.Header.Del("X-Amz-Security-Token")
	if !isRead(r) {
		return s.store.write(w, r)
	}
	// Only a caller that may list a key learns that it is missing.
	if bucket, key := bucketAndKey(r); key != "" && s.store.etag(bucket, key) == "" {
		list := access{action: "s3:ListBucket", resource: BucketARN(bucket), keys: map[string]string{KeyPrefix: key}}
		if !s.may(caller, list) {
			return denied(caller.ARN, list)
		}
	}
	s.store.handler.ServeHTTP(w, r)
	return nil
}

// write checks a request's conditions and carries it out, with no other write in between.
func (s *store) write(w http.ResponseWriter, r *http.Request) *fault {
	// A slow sender must not hold the lock.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return faultf(http.StatusBadRequest, "IncompleteBody", "%v", err)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	bucket, key := bucketAndKey(r)

	s.mu.Lock()
	defer s.mu.Unlock()
	etag, wanted := s.etag(bucket, key), strings.Trim(r.Header.Get("If-Match"), `"`)
	switch {
	case wanted != "" && etag == "":
		return faultf(http.StatusNotFound, "NoSuchKey", "The specified key does not exist.")
	case wanted != "" && wanted != "*" && wanted != etag, r.Header.Get("If-None-Match") != "" && etag != "":
		return faultf(http.StatusPreconditionFailed, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold")
	}
	r.Header.Del("If-Match")
	r.Header.Del("If-None-Match")
	s.handler.ServeHTTP(w, r)
	return nil
}
