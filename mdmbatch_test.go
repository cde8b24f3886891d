package mdmbatch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mdmbatch"
	"mdmbatch/input"
	"mdmbatch/option"
	"mdmbatch/output"
	"mdmbatch/record"
	"mdmbatch/submitter"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"released": releasedMain, "own": ownMain})
}

func TestProgramsOfOnesOwn(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata"})
}

var (
	wordSeparator = option.New(option.Text(), option.Spec{Name: "wordSeparator", Default: " ", ForTasks: true, Doc: "What separates words."})
	ending        = option.New(option.Text(), option.Spec{Name: "type", Doc: "What is added to each word."})
	passphrase    = option.New(option.Text(), option.Spec{Name: "passphrase", Secret: true, Doc: "What is put before each word."})
	bullet        = option.New(option.OneOf("-", "+", "*"), option.Spec{Name: "bullet", Default: "-", ForTasks: true, Doc: "What starts a line."})
	queue         = option.New(option.Text(), option.Spec{Name: "queue", Required: true, Doc: "The file that gets the requests."})
	apiKey        = option.New(option.Text(), option.Spec{Name: "apiKey", Secret: true, Doc: "The key of the queue."})
)

func ownMain() {
	mdmbatch.Main(
		mdmbatch.WithInput("words", readWords, wordSeparator, ending, passphrase, input.SkipOption),
		mdmbatch.WithOutput("list", writeList, bullet),
		mdmbatch.WithSubmitter("queue", openQueue, queue, apiKey),
		mdmbatch.WithFunction("letters", record.Function{Arguments: record.TextSchema("word"), Result: record.Integer, Call: countLetters}),
	)
}

func countLetters(arguments []record.Value) (record.Value, error) {
	switch word := arguments[0].Text; word {
	case "wrong":
		return record.Value{}, errors.New("the word is wrong")
	case "boom":
		return arguments[1], nil
	default:
		return record.Value{Text: fmt.Sprint(len(word))}, nil
	}
}

// readWords leaves the work to the flat reader, to which it gives a word on each line.
func readWords(ctx context.Context, src input.Source) (input.Reader, error) {
	text, err := io.ReadAll(src.Data)
	if err != nil {
		return nil, err
	}
	var lines strings.Builder
	for word := range strings.SplitSeq(strings.TrimSpace(string(text)), wordSeparator.In(src.Values)) {
		fmt.Fprintln(&lines, passphrase.In(src.Values)+word+ending.In(src.Values))
	}
	src.Data = strings.NewReader(lines.String())
	return input.Flat(ctx, src)
}

func writeList(spec output.Spec) (output.Writer, error) {
	spec.Record = bullet.In(spec.Values) + " <<LINE>>"
	return output.Text(spec)
}

// A queueSubmitter notes each request with its key, and echoes the key when it refuses one.
type queueSubmitter struct {
	*os.File
	key string
}

func openQueue(t submitter.Target) (submitter.Submitter, error) {
	file, err := os.OpenFile(queue.In(t.Values), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return queueSubmitter{file, apiKey.In(t.Values)}, err
}

func (s queueSubmitter) Submit(req *submitter.Request) submitter.Reply {
	if strings.Contains(string(req.Body), "refused") {
		return submitter.Reply{Category: submitter.Failed, Codes: []string{"REFUSED"}, Reason: "not with the key " + s.key}
	}
	if _, err := fmt.Fprintf(s, "%s key=%s\n", req.Body, s.key); err != nil {
		return submitter.Reply{Codes: []string{"QUEUE"}, Reason: err.Error()}
	}
	return submitter.Reply{Category: submitter.Succeeded}
}
