package transform

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	exprparser "github.com/expr-lang/expr/parser"

	"mdmbatch/problem"
	"mdmbatch/record"
)

// Functions are those that a program has added to the built-in ones, by name. Nil holds none.
type Functions map[string]record.Function

// Add checks a function, and adds it under a name that nothing else has in any letter case.
func (own Functions) Add(name string, f record.Function) error {
	if _, taken := functionNamed(name); taken {
		return fmt.Errorf("the function %s is built in. Give yours another name", name)
	}
	if _, taken := own.named(name); taken {
		return fmt.Errorf("the function %s is added twice. Remove or rename one", name)
	}
	if !isCallable(name, len(f.Arguments)) {
		return fmt.Errorf("%q cannot name a function. Use letters, digits and _, and no word that expressions reserve, such as contains or find", name)
	}
	if f.Call == nil {
		return fmt.Errorf("the function %s has no Call. Give it one", name)
	}
	for _, field := range slices.Concat(f.Arguments, record.Schema{{Name: "its result", Kind: f.Result}}) {
		if field.Nested() {
			return fmt.Errorf("in the function %s, %s is %s. Make it a single value", name, field.Name, kindName(field.Kind))
		}
	}
	own[name] = f
	return nil
}

var functionName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// isCallable asks the parser, which reads some words as operators and gives some calls a syntax of their own.
func isCallable(name string, arguments int) bool {
	tree, err := exprparser.Parse(name + "(" + strings.Join(slices.Repeat([]string{"A"}, arguments), ", ") + ")")
	if err != nil || !functionName.MatchString(name) {
		return false
	}
	switch tree.Node.(type) {
	case *ast.CallNode, *ast.BuiltinNode:
		_, args := callOf(tree.Node)
		return !slices.ContainsFunc(args, func(arg ast.Node) bool {
			_, isPredicate := arg.(*ast.PredicateNode)
			return isPredicate
		})
	}
	return false
}

// named finds a function, built in or added.
func (own Functions) named(name string) (function, bool) {
	for have, f := range own {
		if strings.EqualFold(have, name) {
			count := len(f.Arguments)
			return function{count, count, strings.Join(f.Arguments.Names(), ", "), compileOwn(have, f)}, true
		}
	}
	return functionNamed(name)
}

// names lists all the functions that an expression may call.
func (own Functions) names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(functions())), maps.Keys(own))
	slices.Sort(names)
	return names
}

func compileOwn(name string, f record.Function) func(*compiler, []node) node {
	return func(c *compiler, args []node) node {
		for i := range args {
			args[i] = c.as(args[i], f.Arguments[i].Kind)
		}
		// The result is read like a field, so that a slip in its spelling never reaches a target.
		result := &parser{kind: f.Result, from: f.Result, mark: '.'}
		values := make([]record.Value, len(args))
		return scalar(f.Result, func(e *env) record.Value {
			for i := range args {
				values[i] = args[i].eval(e)
				if values[i].Null {
					return null
				}
			}
			v := e.callOwn(name, f, values)
			if v.Null {
				return null
			}
			if !utf8.ValidString(v.Text) {
				return e.fail("the result of " + name + " is not UTF-8 text. Correct the function")
			}
			text, bad := result.parse(v.Text)
			if bad != nil {
				return e.fail("the result of " + name + " " + bad.problem + ". Correct the function")
			}
			return record.Value{Text: text, Null: text == "" && f.Result != record.Text}
		})
	}
}

// callOwn recovers from a panic itself, since expressions also run outside tasks, as in the check of a ticket.
func (e *env) callOwn(name string, f record.Function, arguments []record.Value) (result record.Value) {
	defer func() {
		if p := recover(); p != nil {
			reason := fmt.Sprintf("the function %s panicked at %s (%v). Correct the program, and restart the task", name, problem.PanicPlace(), p)
			e.fault = errors.New(reason)
			result = e.fail(reason)
		}
	}()
	result, err := f.Call(arguments)
	if err != nil {
		return e.fail(name + ": " + err.Error())
	}
	return result
}
