package records

import (
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

// maxLabels keeps a key within S3's 1,024 bytes, whatever was typed for a workspace's name.
const maxLabels = 500

// labelled gives a record's name with some of its fields in it, so that a listing tells which records to read. A name
// with no labels is always read.
func labelled(id string, labels ...string) string {
	var text strings.Builder
	for _, label := range labels {
		text.WriteString("@" + url.QueryEscape(label))
	}
	if text.Len() > maxLabels {
		text.Reset()
	}
	return id + text.String() + ".json"
}

// labelsOf gives nil unless the key has exactly that many.
func labelsOf(key string, count int) []string {
	labels := strings.Split(strings.TrimSuffix(path.Base(key), ".json"), "@")[1:]
	if len(labels) != count {
		return nil
	}
	for i, label := range labels {
		var err error
		if labels[i], err = url.QueryUnescape(label); err != nil {
			return nil
		}
	}
	return labels
}

// EventLabel is what an event's key says of it.
type EventLabel struct {
	Time      time.Time
	Kind      EventKind
	Workspace registry.WorkspaceName
	Team      registry.TeamName
	Attempt   string
}

const timeOfDay = "150405.000"

func (e Event) label() EventLabel {
	return EventLabel{e.Time.UTC().Truncate(time.Millisecond), e.Kind, e.Workspace, e.Team, e.Attempt}
}

func (l EventLabel) name(id string) string {
	return labelled(id, l.Time.Format(timeOfDay), string(l.Kind), string(l.Workspace), string(l.Team), l.Attempt)
}

func eventLabelOf(key string) (_ EventLabel, isLabelled bool) {
	labels := labelsOf(key, 5)
	if labels == nil {
		return EventLabel{}, false
	}
	at, err := time.Parse(time.DateOnly+timeOfDay, path.Base(path.Dir(key))+labels[0])
	return EventLabel{at, EventKind(labels[1]), registry.WorkspaceName(labels[2]), registry.TeamName(labels[3]), labels[4]}, err == nil
}
