package gate

import (
	"fmt"
	"testing"
	"time"
)

func TestAPushInTheSameSecondLeavesTheHeadInDoubt(t *testing.T) {
	lineage := []Push{{At: time.Unix(20, 0), Before: "a", After: "b"}, {At: time.Unix(10, 0), After: "a"}}
	for second, want := range map[int64]string{9: "[]", 10: "[]", 11: "[a]", 20: "[b a]", 21: "[b]"} {
		if got := fmt.Sprint(HeadsAt(lineage, time.Unix(second, 0))); got != want {
			t.Errorf("at %d: got %s, want %s", second, got, want)
		}
	}
}
