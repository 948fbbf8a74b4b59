package identity

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
)

// identifier is a text by which the plan's identity shows in a value: its ARN, id, role name or session name.
type identifier struct {
	// text is what to search for. spelling is what code would hold if it named this identity on purpose. Both are in lower case.
	text, spelling string
	// whole is set when a longer name, such as TEXT-logs, is another thing.
	whole bool
	// ofSession is set when the text changes with the session, and unique when it can have no other origin.
	ofSession, unique bool
}

// identity is who ran the plan: one caller for each provider configuration that was asked.
type identity struct {
	identifiers []identifier
	// sources are the data blocks that gave it, at plan time.
	sources map[blockAddress]bool
}

// addCaller takes what sts:GetCallerIdentity answered. Everything in aws_iam_session_context is a part of that.
func (i *identity) addCaller(arn, userID string) {
	arn, userID = strings.ToLower(arn), strings.ToLower(userID)
	_, principal, named := strings.Cut(arn, "/")
	if !named {
		// An account's root has no name and no id but the account's.
		return
	}
	name := path.Base(principal)
	if strings.Contains(arn, ":assumed-role/") {
		session := name
		name = path.Base(path.Dir(principal))
		i.add(identifier{text: arn, spelling: session, whole: true, ofSession: true, unique: true})
		i.add(identifier{text: userID, spelling: session, whole: true, ofSession: true, unique: strings.Contains(userID, ":")})
		i.add(identifier{text: session, spelling: session, ofSession: true})
	}
	id, _, _ := strings.Cut(userID, ":")
	i.add(identifier{text: id, spelling: name, whole: true})
	i.add(identifier{text: name, spelling: name, whole: true})
	i.add(identifier{text: name, spelling: name})
}

func (i *identity) add(m identifier) {
	if m.text != "" && !slices.Contains(i.identifiers, m) {
		i.identifiers = append(i.identifiers, m)
	}
}

// mayBeIn saves decoding the many resources that a plan leaves alone.
func (i identity) mayBeIn(raw []byte) bool {
	text := strings.ToLower(string(raw))
	return slices.ContainsFunc(i.identifiers, func(m identifier) bool { return m.isIn(text) })
}

func (i identity) identifiersIn(value any) (found []identifier) {
	anyText(value, func(text string) bool {
		for _, m := range i.identifiers {
			if m.isIn(text) && !slices.Contains(found, m) {
				found = append(found, m)
			}
		}
		return false
	})
	return found
}

// isIn takes text in lower case.
func (m identifier) isIn(text string) bool {
	joins := func(at int) bool {
		if at < 0 || at >= len(text) {
			return false
		}
		c := text[at]
		return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || m.whole && (c == '-' || c == '_')
	}
	for start := 0; ; start++ {
		next := strings.Index(text[start:], m.text)
		if next < 0 {
			return false
		}
		if start += next; !joins(start-1) && !joins(start+len(m.text)) {
			return true
		}
	}
}

// anyText tries each string and key of a decoded JSON value, in lower case, and then what it encodes.
func anyText(value any, matches func(string) bool) bool {
	switch value := value.(type) {
	case string:
		const mostLayers = 3
		for layer := 0; value != "" && layer <= mostLayers; layer, value = layer+1, unwrap(value) {
			if matches(strings.ToLower(value)) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return anyText(item, matches) })
	case map[string]any:
		for key, field := range value {
			if anyText(key, matches) || anyText(field, matches) {
				return true
			}
		}
	}
	return false
}

// unwrap undoes one of base64encode, base64gzip and urlencode. It gives nothing for other text.
func unwrap(text string) string {
	const maxUnpacked = 16 << 20
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		if bytes.HasPrefix(decoded, []byte("\x1f\x8b")) {
			if packed, err := gzip.NewReader(bytes.NewReader(decoded)); err == nil {
				decoded, _ = io.ReadAll(io.LimitReader(packed, maxUnpacked)) // What could be read is searched.
			}
		}
		return string(decoded)
	}
	if decoded, err := url.PathUnescape(text); err == nil && decoded != text {
		return decoded
	}
	return ""
}
