package usertext_test

import (
	"fmt"
	"strings"

	"mdmbatch/usertext"
)

func ExampleRead() {
	const utf16 = "\xff\xfeh\x00i\x00"
	fmt.Println(usertext.Read(strings.NewReader(utf16), 2))
	_, err := usertext.Read(strings.NewReader(utf16), 1)
	fmt.Println(err)
	// Output:
	// hi <nil>
	// the text is too large
}

func ExampleClip() {
	fmt.Println(usertext.Clip("Zoë", 4), usertext.Clip("Zoë", 3))
	// Output: Zoë Zo…
}

func ExampleNearest() {
	names := []string{"read", "write", "wrote"}
	fmt.Println(usertext.Nearest("WRTE", names, 1), usertext.Nearest("next", names, 1))
	// Output: 1 -1
}
