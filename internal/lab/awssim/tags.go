package awssim

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/lab/traffic"
)

const (
	ecs  traffic.Service = "ecs"
	logs traffic.Service = "logs"
)

// checkTags refuses a comma in a tag's value, for the services that are known to. An emulator behind the lab would take it.
func checkTags(r *http.Request, service traffic.Service) *fault {
	if !slices.Contains([]traffic.Service{iam, ecs, logs, traffic.SSM}, service) {
		return nil
	}
	for _, value := range tagValues(peekBody(r)) {
		if strings.Contains(value, ",") {
			return faultf(http.StatusBadRequest, "ValidationError", "The tag value %q cannot hold a comma", value)
		}
	}
	return nil
}

// tagValues reads IAM's form, the list of ECS and SSM, and the map of Logs. A body of another shape has no tags.
func tagValues(body []byte) (values []string) {
	var listed struct{ Tags []struct{ Value string } }
	var mapped struct{ Tags map[string]string }
	switch {
	case json.Unmarshal(body, &listed) == nil:
		for _, tag := range listed.Tags {
			values = append(values, tag.Value)
		}
	case json.Unmarshal(body, &mapped) == nil:
		for _, value := range mapped.Tags {
			values = append(values, value)
		}
	default:
		form, _ := url.ParseQuery(string(body))
		for field := range form {
			if strings.HasPrefix(field, "Tags.member.") && strings.HasSuffix(field, ".Value") {
				values = append(values, form.Get(field))
			}
		}
	}
	return values
}

// peekBody gives what can be read of a body, and leaves it for the next reader.
func peekBody(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}
