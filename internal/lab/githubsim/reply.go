package githubsim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const (
	defaultPageSize = 30
	maxPageSize     = 100
)

// object is a JSON object on its way out. GitHub's have dozens of fields that nothing here reads back.
type object map[string]any

func (o object) encode() []byte { return encode(o) }

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Replies hold only strings, numbers, times and other objects.
	}
	return data
}

type reply struct {
	status int
	body   any
	links  []string
}

func ok(body any) reply { return reply{status: http.StatusOK, body: body} }

func created(body object) reply { return reply{status: http.StatusCreated, body: body} }

func problem(status int, message string) reply {
	return reply{status: status, body: object{
		"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status),
	}}
}

func notFound() reply { return problem(http.StatusNotFound, "Not Found") }

func notAccessible() reply {
	return problem(http.StatusForbidden, "Resource not accessible by integration")
}

func invalid(resource, field, message string) reply {
	return reply{status: http.StatusUnprocessableEntity, body: object{
		"message": "Validation Failed", "documentation_url": "https://docs.github.com/rest", "status": "422",
		"errors": []object{{"resource": resource, "code": "custom", "field": field, "message": message}},
	}}
}

func (r reply) send(w http.ResponseWriter) {
	if r.status == http.StatusNoContent {
		w.WriteHeader(r.status)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if len(r.links) > 0 {
		w.Header().Set("Link", strings.Join(r.links, ", "))
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(encode(r.body)) // A client that has gone needs no answer.
}

func queryNumber(r *http.Request, name string, otherwise int) int {
	if n, err := strconv.Atoi(r.URL.Query().Get(name)); err == nil && n > 0 {
		return n
	}
	return otherwise
}

func pageSize(r *http.Request) int {
	return min(queryNumber(r, "per_page", defaultPageSize), maxPageSize)
}

func link(r *http.Request, rel, name string, value int64) string {
	query := r.URL.Query()
	query.Set(name, strconv.FormatInt(value, 10))
	return fmt.Sprintf(`<http://%s%s?%s>; rel="%s"`, r.Host, r.URL.Path, query.Encode(), rel)
}

func shapes[T any](items []T, shape func(T) object) []object {
	objects := make([]object, len(items))
	for i, item := range items {
		objects[i] = shape(item)
	}
	return objects
}

// page gives the numbered page that the request asks for.
func page[T any](r *http.Request, items []T, shape func(T) object) reply {
	size := pageSize(r)
	last := (len(items) + size - 1) / size
	number := min(queryNumber(r, "page", 1), last+1)
	answer := ok(shapes(items[min((number-1)*size, len(items)):min(number*size, len(items))], shape))
	if number < last {
		answer.links = append(answer.links, link(r, "next", "page", int64(number+1)), link(r, "last", "page", int64(last)))
	}
	if number > 1 {
		answer.links = append(answer.links, link(r, "prev", "page", int64(number-1)), link(r, "first", "page", 1))
	}
	return answer
}
