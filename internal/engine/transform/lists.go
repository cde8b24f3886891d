package transform

import (
	"slices"
	"strconv"

	"mdmbatch/record"
)

func (c *compiler) itemOf(list node) record.Field {
	if list.Kind != record.List {
		return c.fail("%s is %s, where a list is needed", list.Name, kindName(list.Kind)).Field
	}
	return list.Fields[0]
}

// projection returns what a function takes from each item: its second argument, or the item itself.
func (c *compiler) projection(args []node) node {
	item := c.currentItem(args[0])
	if len(args) > 1 {
		return args[1]
	}
	return item
}

// currentItem returns the node of the item at which env.each stands.
func (c *compiler) currentItem(list node) node {
	item := node{Field: c.itemOf(list), eval: func(e *env) record.Value { return e.item }}
	item.Name = "an item of " + list.Name
	return item
}

// each evaluates the node of for each item of a list, and hands the item and that value to visit, until visit
// returns false.
func (e *env) each(list, of *node, visit func(item, v record.Value) bool) {
	outer := e.item
	for _, item := range list.eval(e).Items {
		e.item = item
		if !visit(item, of.eval(e)) || e.failure != "" {
			break
		}
	}
	e.item = outer
}

func listOf(item record.Field, eval func(*env) record.Value) node {
	item.Name = ""
	return node{Field: record.Field{Kind: record.List, Fields: record.Schema{item}}, eval: eval}
}

func (c *compiler) array(items []node) node {
	fixed := !slices.ContainsFunc(items, func(n node) bool { return !n.literal })
	n := listOf(record.Field{Kind: c.unify(items)}, func(e *env) record.Value {
		values := make([]record.Value, len(items))
		for i := range items {
			values[i] = items[i].eval(e)
		}
		return record.Value{Items: values}
	})
	if fixed {
		v := n.eval(&env{})
		n.eval = func(*env) record.Value { return v }
	}
	return n
}

func (c *compiler) index(list, position node) node {
	at := c.smallInteger(position)
	n := node{Field: c.itemOf(list), eval: func(e *env) record.Value {
		items := list.eval(e).Items
		i, ok := at(e)
		if i < 0 {
			i += len(items)
		}
		if !ok || i < 0 || i >= len(items) {
			return null
		}
		return items[i]
	}}
	n.Name = "an item of " + list.Name
	return n
}

func mapOf(c *compiler, args []node) node {
	of := c.projection(args)
	return listOf(of.Field, func(e *env) (out record.Value) {
		e.each(&args[0], &of, func(_, v record.Value) bool {
			out.Items = append(out.Items, v)
			return true
		})
		return out
	})
}

func filterOf(c *compiler, args []node) node {
	test := asBoolean(c, args[1])
	return listOf(c.itemOf(args[0]), func(e *env) (out record.Value) {
		e.each(&args[0], &test, func(item, v record.Value) bool {
			if isTrue(v) {
				out.Items = append(out.Items, item)
			}
			return true
		})
		return out
	})
}

func anyOf(c *compiler, args []node) node { return search(c, args, true, true) }

func allOf(c *compiler, args []node) node { return search(c, args, false, false) }

func noneOf(c *compiler, args []node) node { return search(c, args, true, false) }

// search looks for an item whose condition comes out as sought. Its value is ifFound if there is one, and
// the opposite if there is none.
func search(c *compiler, args []node, sought, ifFound bool) node {
	test := asBoolean(c, c.projection(args))
	return scalar(record.Boolean, func(e *env) record.Value {
		found := false
		e.each(&args[0], &test, func(_, v record.Value) bool {
			found = isTrue(v) == sought
			return !found
		})
		return boolValue(found == ifFound)
	})
}

func integer(n int) record.Value { return record.Value{Text: strconv.Itoa(n)} }

func countOf(c *compiler, args []node) node {
	c.itemOf(args[0]) // This fails for anything but a list, while length would take text too.
	if len(args) == 1 {
		return length(c, args)
	}
	return length(c, []node{filterOf(c, args)})
}

func sumOf(c *compiler, args []node) node {
	of := c.addable(c.projection(args))
	return scalar(of.Kind, func(e *env) record.Value {
		var s sum
		e.each(&args[0], &of, func(_, v record.Value) bool {
			s.add(v.Text)
			return true
		})
		return record.Value{Text: numberText(s.value())}
	})
}

// extreme makes min, whose sign is -1, and max. They take one list or several values.
func extreme(sign int) func(*compiler, []node) node {
	return func(c *compiler, args []node) node {
		if len(args) > 1 {
			args = []node{c.array(args)}
		}
		of := c.single(c.projection(args))
		if of.Kind == untyped {
			of = c.numeric(of)
		}
		return scalar(of.Kind, func(e *env) record.Value {
			best := null
			e.each(&args[0], &of, func(_, v record.Value) bool {
				if !v.Null && (best.Null || e.compare(of.Kind, v.Text, best.Text) == sign) {
					best = v
				}
				return true
			})
			return best
		})
	}
}

// itemAt makes first and last. A negative position counts from the end.
func itemAt(position string) func(*compiler, []node) node {
	return func(c *compiler, args []node) node { return c.index(args[0], constant(record.Integer, position)) }
}
