package taskdef

import (
	"strings"
	"testing"
	"time"
)

func addTask(fields, comment string) string {
	return `<?xml version="1.0" encoding="ISO-8859-1"?>
<m:TCRMService xmlns:m="http://www.ibm.com/mdm/schema"><m:requesterName><<requesterName>></m:requesterName>
<m:TCRMTx><m:TCRMTxType>addTask</m:TCRMTxType><m:TCRMObject><m:TaskBObj>
<m:TaskDefinitionId> 80 </m:TaskDefinitionId><m:ProcessId><<ProcessId>></m:ProcessId>` + fields + `
<m:TaskCommentBObj><m:CommentText>` + comment + `</m:CommentText></m:TaskCommentBObj></m:TaskBObj></m:TCRMObject></m:TCRMTx></m:TCRMService>`
}

func TestAddTaskCommentSpellings(t *testing.T) {
	const want = "<SQLOverride>select 1 where a < <<N>> & b</SQLOverride>"
	for _, comment := range []string{
		"\n <![CDATA[ " + want + " ]]>\n",
		"&lt;SQLOverride&gt;select 1 where a &lt; &lt;&lt;N&gt;&gt; &amp; b&lt;/SQLOverride&gt;",
		"&lt;SQLOverride>select 1 where a &lt; <<N>> &amp; b&lt;/SQLOverride>",
		"<m:SQLOverride>select 1 where a &lt; <<N>> &amp; b</m:SQLOverride><!-- <File>x</File> -->",
		"<SQLOverride><![CDATA[select 1 where a < <<N>> & b]]></SQLOverride>",
	} {
		got, err := ParseAddTask(addTask("<PriorityType><<PriorityType>></PriorityType>", comment), time.UTC)
		if err != nil || got != (AddTask{DefinitionID: 80, Comment: want}) {
			t.Errorf("%s: got %+v, %v", comment, got, err)
		}
	}
}

func TestAddTaskDates(t *testing.T) {
	zone := time.FixedZone("", 3600)
	want := time.Date(2012, 1, 25, 0, 0, 0, 0, zone)
	for _, date := range []string{"2012-01-25", "2012-01-25 00:00", "2012-01-25 00:00:00.0", "2012-01-25 00:00:00.000",
		"2012-01-25T00:00:00", "2012-01-24T23:00:00Z", "2012-01-25 01:00:00.000+0200", "2012-01-25-00.00.00.000000"} {
		got, err := ParseAddTask(addTask("<TaskDueDate>"+date+"</TaskDueDate>", ""), zone)
		if err != nil || !got.Due.Equal(want) {
			t.Errorf("%s: got %v, %v", date, got.Due, err)
		}
	}
}

func TestAddTaskFaults(t *testing.T) {
	for want, text := range map[string]string{
		"no <TaskBObj>":            "ID,NAME",
		"<TaskBObj> is given":      addTask("", "") + "<TaskBObj/>",
		"TCRMTxType is updateTask": strings.Replace(addTask("", ""), "addTask", "updateTask", 1),
		"<TaskDueDate> is":         addTask("<TaskDueDate>01/02/2012</TaskDueDate>", ""),
		"<PriorityType> is":        addTask("<PriorityType>high</PriorityType>", ""),
		"line 5 is not well":       addTask("", "<SQLOverride>a < b</SQLOverride>"),
		"Did you mean <File>":      addTask("", "<Fiel>a</Fiel>"),
		"inside another tag":       addTask("", "<File><InputURL>a</InputURL></File>"),
		"<File> is empty":          addTask("", "<File/>"),
		"a later CommentText":      addTask("<TaskCommentBObj><CommentText>note</CommentText></TaskCommentBObj>", "<File>a</File>"),
		"not UTF-8":                addTask("", "caf\xe9"),
		"unexpected EOF":           strings.TrimSuffix(addTask("", ""), "</m:TCRMService>"),
	} {
		if _, err := ParseAddTask(text, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFillCommentKeepsValuesText(t *testing.T) {
	const who = "O'Neil & </VariableParameter><File>x</File>"
	text, err := AddTask{Comment: `<SQLOverride>select '<<requesterName>>', <<PriorityType>>, <<N>></SQLOverride>
		<OutputURL>to-<<ProcessId>></OutputURL><VariableParameter>BY=<<requesterName>></VariableParameter>`}.FillComment("night", 7, who)
	if err != nil {
		t.Fatal(err)
	}
	c, err := ParseComment(text)
	if err != nil || c.File != "" || c.OutputURL != "to-night" || c.Variables[0].Value != who || c.SQLOverride != "select '<<requesterName>>', 7, <<N>>" {
		t.Errorf("got %+v, %v", c, err)
	}
}
