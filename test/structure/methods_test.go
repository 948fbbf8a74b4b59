// Package structure holds the limits on the code's shape that no linter checks.
package structure

import (
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const (
	module = "github.com/rpp-project/rpp"
	// maxMethods counts embedded and unexported methods too, since a type's own code can call them all.
	maxMethods = 60
)

func TestNoTypeReachesTooManyMethods(t *testing.T) {
	// With syntax, the types come from the source. Export data would lack the unexported ones.
	config := &packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax}
	loaded, err := packages.Load(config, module+"/...")
	if err != nil || len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages do not load: %v", err)
	}
	for _, pkg := range loaded {
		// The benchmarks embed the lab.
		if strings.HasPrefix(pkg.PkgPath+"/", module+"/internal/lab/") || pkg.PkgPath == module+"/bench" {
			continue
		}
		scope := pkg.Types.Scope()
		for _, name := range scope.Names() {
			named, ok := scope.Lookup(name).(*types.TypeName)
			if !ok {
				continue
			}
			// An interface has its methods itself, and any other type has them all through a pointer.
			count := max(types.NewMethodSet(named.Type()).Len(), types.NewMethodSet(types.NewPointer(named.Type())).Len())
			if count > maxMethods {
				t.Errorf("%s.%s reaches %d methods, and the limit is %d. Move one of its jobs to a type that it does not embed.", pkg.PkgPath, name, count, maxMethods)
			}
		}
	}
}
