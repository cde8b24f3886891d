package submitter

import "errors"

// A login is one way to tell the target who sends. It returns the value of the Authorization header, or
// "" if the target's settings do not ask for it. It is called when the target opens, and again after a
// 401. What it returns is masked in replies.
type login func(t Target, e endpoint) (authorization string, err error)

// logins lists the ways to log in, each from a file login_*.go. A token that the administrator puts in
// Submitter.header.* needs none: it goes, and is read anew, with the other headers.
var logins = []login{basicLogin}

// logIn adds to the headers the login that the settings ask for, if any.
func logIn(t Target, e endpoint, h headers) error {
	for _, authorize := range logins {
		authorization, err := authorize(t, e)
		switch {
		case err != nil:
			return err
		case authorization == "":
			continue
		case h.has("Authorization"):
			return errors.New("both Submitter.header.Authorization and a user or password are set. Remove the header, or Submitter.user, Submitter.password and any login in Submitter.url")
		}
		h.set("Authorization", authorization)
	}
	return nil
}
