package records

import (
	"maps"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

func athenaType(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return "string"
	case t.Kind() == reflect.Slice:
		return "array<" + athenaType(t.Elem()) + ">"
	}
	return map[reflect.Kind]string{reflect.String: "string", reflect.Int: "int", reflect.Int64: "bigint", reflect.Bool: "boolean"}[t.Kind()]
}

func TestAthenaTableHasTheEventsFields(t *testing.T) {
	manual, err := os.ReadFile("../../examples/athena.sql")
	if err != nil {
		t.Fatal(err)
	}
	columns, fields := map[string]string{}, map[string]string{}
	for _, column := range regexp.MustCompile("(?m)^  `(\\w+)` ([\\w<>]+),?$").FindAllStringSubmatch(string(manual), -1) {
		columns[column[1]] = column[2]
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Event]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !field.Anonymous && name != "-" {
			fields[name] = athenaType(field.Type)
		}
	}
	if !maps.Equal(columns, fields) {
		t.Errorf("the table in examples/athena.sql has\n%v\nand an event has\n%v", columns, fields)
	}
}
