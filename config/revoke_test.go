package config

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestADeletedUserIsGoneWhateverElseIsWrong(t *testing.T) {
	ann := "http.user.ann=operator " + HashToken("a") + "\n"
	bob := "http.user.bob=operator " + HashToken("b") + "\n"
	dir := t.TempDir()
	f := follow(t, dir, ann+bob)
	expect := func(content, want string) {
		t.Helper()
		write(t, dir, fileName, content)
		for range 2 {
			_, _ = f.Current()
			equal(t, strings.Join(slices.Sorted(maps.Keys(f.Users())), " "), want)
		}
	}
	for _, fault := range []string{"Submitter.number=x\n", "home=C:\\temp\n", "Submitter.password=${file:missing}\n", "a=\xff\n", "datasource.x.user=u\n"} {
		expect(fault+ann+bob, "ann bob")
		expect(fault+ann, "ann")
		expect("", "")
		expect(fault+ann, "ann")
		expect(fault+ann+"#"+bob, "ann")
		expect(fault+ann+"http.user.bob=operator "+HashToken("new"), "ann")
		expect(fault+ann+"http.user.bob=viewer "+HashToken("b"), "ann")
	}
	expect(ann+bob, "ann bob")
	expect(bob, "bob")
}
