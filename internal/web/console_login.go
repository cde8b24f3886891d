package web

import (
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

// loginPage takes a token from a link too, and redirects at once so that it does not stay in the address bar.
func (c *call) loginPage() error {
	query := c.r.URL.Query()
	if query.Has("token") {
		return c.signInWith(query)
	}
	return c.page("login", localPath(query.Get("next")))
}

func (c *call) login() error {
	if err := c.r.ParseForm(); err != nil {
		return unreadable(err)
	}
	return c.signInWith(c.r.PostForm)
}

func (c *call) signInWith(values url.Values) error {
	next := localPath(values.Get("next"))
	if err := c.signIn(values.Get("token")); err != nil {
		if c.statusOf(err) == http.StatusUnauthorized {
			err = refuse(http.StatusUnauthorized, "this token is not known. Copy all of it, or ask for a new one")
		}
		return formError{err, "login", next}
	}
	return c.redirect("%s", next)
}

func (c *call) logout() error {
	if err := c.signOut(); err != nil {
		return err
	}
	return c.redirect("/login")
}

// askToSignIn leads to the sign-in page and, from there, back.
func (c *call) askToSignIn() error {
	to := "/login"
	if c.r.Method == http.MethodGet && c.r.URL.Path != "/" {
		to += "?next=" + url.QueryEscape(c.r.URL.RequestURI())
	}
	// A refresh would follow a redirect unseen, and find nothing live on that page.
	if c.r.Header.Get("HX-Request") != "" {
		c.w.Header().Set("HX-Redirect", to)
		c.w.WriteHeader(http.StatusUnauthorized)
		return nil
	}
	return c.redirect("%s", to)
}

// localPath keeps a path only if it cannot lead to another site. Browsers read \ as /, and drop tabs and line breaks.
func localPath(path string) string {
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.ContainsFunc(path, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return "/tasks"
	}
	return path
}
