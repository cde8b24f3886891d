package web

import "regexp"

// A rewording gives advice about the command line as advice about the console and about the API.
type rewording struct {
	form         *regexp.Regexp
	console, api string
}

// rewordings match whole phrases, so that a user's own text stays as it is.
var rewordings = []rewording{
	{regexp.MustCompile("Add --failed, or --in-doubt if"), "Tick the failed records, or those in doubt if", `Send "failed": true, or "in_doubt": true if`},
	{regexp.MustCompile("give that as --file"), "upload that as the corrected file", "upload that as the field file"},
	{regexp.MustCompile("Name one with --step"), "Choose one as the step", `Name one as "step"`},
	{regexp.MustCompile("Run `mdmbatch confirm \\d+`"), "Confirm it", "Confirm it"},
	{regexp.MustCompile("; `mdmbatch status \\d+ --watch` follows it"), "", ""},
	{regexp.MustCompile("when `mdmbatch status \\d+ --watch` returns"), "shortly", "shortly"},
	{regexp.MustCompile("`mdmbatch status (\\d+) --blocks`"), "Its overview", "The console's /tasks/$1"},
	{regexp.MustCompile("`mdmbatch failures (\\d+)`"), "the tab Failures", "/tasks/$1/failures"},
	{regexp.MustCompile("See `mdmbatch failures`"), "See its failures", "See its failures"},
	{regexp.MustCompile("`mdmbatch restart` goes on"), "a restart goes on", "a restart goes on"},
	{regexp.MustCompile("run `mdmbatch restart --failed`"), "restart the failed records", "restart the failed records"},
	{regexp.MustCompile("`mdmbatch restart --in-doubt`"), "a restart of what is in doubt", "a restart of what is in doubt"},
	{regexp.MustCompile("`mdmbatch resolve --as succeeded` or `--as failed`|(?:run )?`mdmbatch resolve`"), "Resolve", "resolve"},
	{regexp.MustCompile("Give it as --file or <File>"), "Upload or name one", "Upload or name one"},
	{regexp.MustCompile(`Give it as --var (\S+)=… or <VariableParameter>.*?</VariableParameter>`), "Give $1 a value", "Give it as the variable $1"},
	{regexp.MustCompile(`--(overlap|missed) cannot be`), "$1 cannot be", "$1 cannot be"},
	{regexp.MustCompile(`(?:(Give) --tz|(as in) --tz)`), "$1$2", "$1$2"},
	{regexp.MustCompile(`([Uu]se) --quartz`), "$1 Quartz", "$1 Quartz"},
	{regexp.MustCompile(`use --cron`), "use cron", "use cron"},
	{regexp.MustCompile("\\. `mdmbatch (?:schedule list|check)` lists .*"), "", ""},
}

func inConsoleWords(text string) string {
	for _, r := range rewordings {
		text = r.form.ReplaceAllString(text, r.console)
	}
	return text
}

func inAPIWords(text string) string {
	for _, r := range rewordings {
		text = r.form.ReplaceAllString(text, r.api)
	}
	return text
}
