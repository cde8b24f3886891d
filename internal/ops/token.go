package ops

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"mdmbatch/config"
	"mdmbatch/problem"
)

var userName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$`)

// AddToken makes a token for a user and puts its hash into Batch.properties, in place of any that the
// user had. The token itself is stored nowhere.
func AddToken(configPath string, u config.User) (token string, err error) {
	switch {
	case !userName.MatchString(u.Name):
		return "", problem.WrongCall.Errorf("%q cannot name a user. Use up to 64 letters, digits and _ . @ -", u.Name)
	case !slices.Contains(config.Roles, u.Role):
		return "", problem.WrongCall.Errorf("the role is %q. Give viewer, submitter or operator", u.Role)
	case u.Role == config.RoleOperator && len(u.Definitions) > 0:
		return "", problem.WrongCall.Errorf("an operator may use every definition. Leave --definitions out, or give another role")
	}
	for _, name := range u.Definitions {
		if !definitionName.MatchString(name) && strings.Trim(name, "0123456789") != "" || name == "" {
			return "", problem.WrongCall.Errorf("%q cannot be the name of a definition", name)
		}
	}
	file, err := config.Load(configPath)
	if err != nil {
		return "", err
	}
	// Root may be the one who edits, and must leave no file in the home, so the settings are their own lock.
	lock := flock.New(file.Path, flock.SetFlag(os.O_RDWR))
	if runtime.GOOS == "windows" {
		lock = flock.New(file.Path + ".lock") // there a lock keeps out our own write too
	}
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	token = "mdmb_" + strings.ToLower(rand.Text()+rand.Text()[:14])
	u.TokenHash = config.HashToken(token)
	return token, setLine(file.Path, config.UserKey+u.Name, u.Value())
}

// setLine gives a key a value in a properties file, and leaves all else as it is. The file is written
// in place, which keeps its owner and mode.
func setLine(path, key, value string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !utf8.Valid(text) {
		return fmt.Errorf("%s is not UTF-8, so it cannot be added to. Save it as UTF-8", path)
	}
	end := "\n"
	if strings.Contains(string(text), "\r\n") {
		end = "\r\n"
	}
	line := []byte(key + "=" + value)
	if old := regexp.MustCompile(`(?mi)^[ \t]*` + regexp.QuoteMeta(key) + `[ \t=:][^\r\n]*`); old.Match(text) {
		text = old.ReplaceAllLiteral(text, line)
	} else {
		// The empty line ends a last line that is open, or that a backslash continues.
		if last := strings.TrimRight(string(text), "\r\n"); len(last) == len(text) || strings.HasSuffix(last, `\`) {
			text = append(text, end+end...)
		}
		text = append(append(text, line...), end...)
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Truncate(int64(len(text))), f.Sync(), f.Close())
}
