package plan

import (
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store/task"
	"mdmbatch/runtimeoverride"
)

// Systems returns where the step has its effects under today's settings.
func (s *Step) Systems() (now task.Systems) {
	if s.Submit != nil {
		now.Target = config.Origin(s.Settings.Submitter.URL)
	}
	if s.Datasource != nil {
		now.Datasource = sqldb.DatabaseName(*s.Datasource, s.Settings.Home)
	}
	if s.SkipDatasource != nil {
		now.Skips = sqldb.DatabaseName(*s.SkipDatasource, s.Settings.Home)
	}
	return now
}

// SystemsOf returns where a step that has begun has had its effects so far, from the systems and the settings
// that it has stored. A step of format 4 has stored only settings. Where those do not tell, today's systems stand in.
func (s *Step) SystemsOf(stored task.Systems, settings []runtimeoverride.Value) task.Systems {
	if stored != (task.Systems{}) {
		return stored
	}
	then := s.Systems()
	if was := s.changedURL(settings, "Submitter.url"); was != "" && s.Submit != nil {
		then.Target = config.Origin(was)
	}
	s.recallDatabase(settings, s.Datasource, &then.Datasource)
	s.recallDatabase(settings, s.SkipDatasource, &then.Skips)
	return then
}

func (s *Step) recallDatabase(settings []runtimeoverride.Value, ds *config.Datasource, name *string) {
	if ds == nil {
		return
	}
	if was := s.changedURL(settings, "datasource."+ds.Name+".url"); was != "" {
		*name = sqldb.DatabaseName(config.Datasource{URL: was, User: ds.User}, s.Settings.Home)
	}
}

// changedURL returns the URL that a setting has among the stored settings. It returns "" if that is
// the same as today's, or was hidden as a secret.
func (s *Step) changedURL(settings []runtimeoverride.Value, key string) string {
	was := shownValue(settings, key)
	if was == shownValue(s.Settings.Values, key) || !strings.Contains(was, ":") {
		return ""
	}
	return was
}

func shownValue(values []runtimeoverride.Value, key string) string {
	for _, v := range values {
		if strings.EqualFold(v.Key, key) {
			return v.Value
		}
	}
	return ""
}
