package change

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Digest is a SHA-256, in hexadecimal.
type Digest string

// Parts are what an approval is bound to.
type Parts struct {
	// Inputs is the hash of the workspace's files in the commit.
	Inputs string `json:"inputs"`
	// Files is the hash of the downloaded modules, the provider lock file and the files that the plan made.
	Files   string `json:"files"`
	Changes Digest `json:"changes"`
}

// Digest is the digest of the whole plan.
func (p Parts) Digest() Digest {
	return digestOf([]string{p.Inputs, p.Files, string(p.Changes)})
}

// digestOf puts each item's length before it, so that no two lists hash the same bytes.
func digestOf(items []string) Digest {
	var framed []byte
	for _, item := range items {
		framed = fmt.Appendf(framed, "%d:%s", len(item), item)
	}
	return Hash(framed)
}

// Hash is the SHA-256 by which records name a text or a file.
func Hash(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}
