package record

import (
	"slices"
	"strconv"
	"strings"

	"mdmbatch/problem"
)

// A Path leads to a value: a position in the record, and then positions in Items.
type Path []int

var null = Value{Null: true}

// Get returns the value at the end of the path, or a NULL if the way there is NULL or a list is too
// short. The members of an Absent group are Absent. The caller must not change it.
func (p Path) Get(values []Value) *Value {
	v := &null
	for _, at := range p {
		if at >= len(values) {
			if v.Origin == Absent {
				return v
			}
			return &null
		}
		v = &values[at]
		values = v.Items
	}
	return v
}

// A Member is a field at any depth of a schema.
type Member struct {
	// Name is the whole name, such as CUSTOMER.NAME.
	Name  string
	Path  Path
	Field *Field
}

// members returns every field that lies in no list, each group before its own.
func (s Schema) members(prefix string, path Path) (all []Member) {
	for i := range s {
		m := Member{prefix + s[i].Name, append(slices.Clone(path), i), &s[i]}
		all = append(all, m)
		if s[i].Kind == Group {
			all = append(all, s[i].Fields.members(m.Name+".", m.Path)...)
		}
	}
	return all
}

// Leaves flattens the groups, for a writer that has only columns. A list stays one member. Each has
// its own name where that is unique, and its whole name otherwise.
func (s Schema) Leaves() []Member {
	leaves := slices.DeleteFunc(s.members("", nil), func(m Member) bool { return m.Field.Kind == Group })
	uses := map[string]int{}
	for _, m := range leaves {
		uses[Fold(m.Field.Name)]++
	}
	for i, m := range leaves {
		if uses[Fold(m.Field.Name)] == 1 {
			leaves[i].Name = m.Field.Name
		}
	}
	return leaves
}

// ErrNoMember is in the error of Lookup for a name that starts with a group which lacks the rest.
var ErrNoMember = problem.Errorf("not a member")

// Lookup is Find at any depth. CUSTOMER.NAME, or just NAME if that is clear, is a member of a group,
// and ADDRESSES.2.CITY is that of a list's second item. The Field is nil if nothing answers.
func (s Schema) Lookup(name string) (Member, error) {
	// The first number that follows a list picks an item, and the rest of the name is looked up in that.
	parts := strings.Split(name, ".")
	for i := 1; i < len(parts); i++ {
		n, err := strconv.Atoi(parts[i])
		if err != nil || n < 1 {
			continue
		}
		list, err := s.Lookup(strings.Join(parts[:i], "."))
		if err != nil || list.Field == nil || list.Field.Kind != List {
			break
		}
		item := list.Field.Fields[0]
		item.Name = "item"
		m, err := Schema{item}.Lookup(strings.Join(append([]string{item.Name}, parts[i+1:]...), "."))
		if m.Field != nil {
			m.Name = name
			m.Path = slices.Concat(list.Path, Path{n - 1}, m.Path[1:])
		}
		return m, err
	}
	return s.lookupOutsideLists(name)
}

// lookupOutsideLists finds a field, or a member of a group at any depth.
func (s Schema) lookupOutsideLists(name string) (Member, error) {
	members := s.members("", nil)
	names := make(Schema, len(members))
	for i, m := range members {
		names[i].Name = m.Name
	}
	at, err := names.Find(name)
	if at < 0 {
		return Member{}, err
	}
	// CONTACT.CONT_ID may answer to a column CONT_ID, but one group's NAME must not answer for another's.
	if m := members[at]; len(Fold(m.Name)) < len(Fold(name)) {
		first, _, _ := strings.Cut(name, ".")
		if owner, _ := names.Find(first); owner >= 0 && members[owner].Field.Nested() {
			return Member{}, problem.Errorf("%s is %w of %s", name, ErrNoMember, members[owner].Name)
		}
	}
	return members[at], nil
}
