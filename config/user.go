package config

import (
	"crypto/sha256"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
)

// HTTP describes the console and the API.
type HTTP struct {
	// Listen is empty when they are off.
	Listen, TLSCert, TLSKey string
	// AllowPlain permits HTTP without TLS on an address other than loopback.
	AllowPlain   bool
	MaxUploadMiB int
	// Users is keyed by name in lower case.
	Users map[string]User
}

// A Role is what the holder of a token may do.
type Role string

// The roles. They are not ordered: a viewer sees all tasks, and a submitter only their own.
const (
	RoleViewer    Role = "viewer"
	RoleSubmitter Role = "submitter"
	RoleOperator  Role = "operator"
)

// Roles lists every role.
var Roles = []Role{RoleViewer, RoleSubmitter, RoleOperator}

// A User is the holder of a token.
type User struct {
	Name      string
	Role      Role
	TokenHash string
	// Definitions, if not empty, are the only ones that a submitter may use or a viewer see.
	Definitions []string
}

// UserKey starts the key of each user.
const UserKey = "http.user."

// HashToken returns what is stored of a token. A token is random, so it needs no salt or slow hash.
func HashToken(token string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(token))) }

// Value returns the user as the value of its key.
func (u User) Value() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", u.Role, u.TokenHash, strings.Join(u.Definitions, ",")))
}

var userForm = regexp.MustCompile(`^(\w+) +(sha256:[0-9a-f]{64})(?: +(.+))?$`)

var user = kind[User]{"what `mdmbatch token` writes: a role, the token's hash and, except for an operator, any definitions", func(t, home string) (u User, ok bool) {
	m := userForm.FindStringSubmatch(t)
	if m == nil {
		return u, false
	}
	u.Role = Role(strings.ToLower(m[1]))
	u.TokenHash = m[2]
	u.Definitions, ok = listOf(line).parse(m[3], home)
	definitionsFit := m[3] == "" || u.Role != RoleOperator && len(u.Definitions) > 0
	return u, ok && slices.Contains(Roles, u.Role) && definitionsFit
}}

var listenAddress = kind[string]{"HOST:PORT, such as 127.0.0.1:8080", func(t, _ string) (string, bool) {
	_, port, err := net.SplitHostPort(t)
	return t, err == nil && port != ""
}}

func setUser(s *Settings, name string, u User) {
	if s.HTTP.Users == nil {
		s.HTTP.Users = map[string]User{}
	}
	u.Name = name
	s.HTTP.Users[strings.ToLower(name)] = u
}
