package transform

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	exprparser "github.com/expr-lang/expr/parser"

	"mdmbatch/taskdef"
)

// parse reads an expression. Only expr's parser is used: its own evaluator computes in floats, learns
// kinds at run time and can read the clock.
func parse(text taskdef.Text) (ast.Node, error) {
	tree, err := exprparser.Parse(text.Value)
	if at, ok := errors.AsType[*file.Error](err); ok {
		err = fmt.Errorf("%s at character %d. Compare with ==, combine with and, or, not, and put text in quotes", at.Message, at.From+1)
	}
	if err == nil {
		var v vetter
		ast.Walk(&tree.Node, &v)
		err = v.err
	}
	if err != nil {
		return nil, text.Errorf("in %s: %w", text.Value, err)
	}
	return tree.Node, nil
}

// A vetter finds the parts of expr's language that expressions do not have.
type vetter struct{ err error }

func (v *vetter) Visit(at *ast.Node) {
	if v.err != nil {
		return
	}
	supported := true
	switch n := (*at).(type) {
	case *ast.CallNode, *ast.BuiltinNode:
		name, args := callOf(n)
		f, ok := functionNamed(name)
		if !ok {
			v.err = fmt.Errorf("%s is not a function. The functions are %s", name, strings.Join(slices.Sorted(maps.Keys(functions())), ", "))
		} else if len(args) < f.least || len(args) > f.most {
			v.err = fmt.Errorf("%s has the wrong number of arguments. Write %[1]s(%s)", name, f.usage)
		}
	case *ast.BinaryNode:
		supported = n.Operator != ".."
	case *ast.PointerNode:
		supported = n.Name == ""
	case *ast.BytesNode, *ast.SliceNode, *ast.VariableDeclaratorNode, *ast.SequenceNode, *ast.MapNode:
		supported = false
	}
	if !supported {
		v.err = fmt.Errorf("%s is not supported. Use comparisons for a range, substring for part of a text, and set for a named value", *at)
	}
}

func callOf(n ast.Node) (name string, args []ast.Node) {
	if call, ok := n.(*ast.CallNode); ok {
		return call.Callee.String(), call.Arguments
	}
	builtin := n.(*ast.BuiltinNode)
	return builtin.Name, builtin.Arguments
}
