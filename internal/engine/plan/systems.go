package plan

import (
	"strings"

	"mdmbatch/config"
	"mdmbatch/internal/sqldb"
	"mdmbatch/internal/store"
	"mdmbatch/runtimeoverride"
)

// Systems returns where the step has its effects under today's settings.
func (s *Step) Systems() (now store.Systems) {
	if s.Submit != nil {
		now.Target = config.Origin(s.Settings.Submitter.URL)
	}
	if s.Datasource != nil {
		now.Datasource = sqldb.DatabaseName(s.Datasource.URL, s.Settings.Home)
	}
	if s.SkipDatasource != nil {
		now.Skips = sqldb.DatabaseName(s.SkipDatasource.URL, s.Settings.Home)
	}
	return now
}

// SystemsOf returns where a step that has begun has had its effects so far. One that was stored in
// format 4 has only its settings to tell, and where they do not, today's systems stand in.
func (s *Step) SystemsOf(facts *store.Facts) store.Systems {
	if facts.Systems != (store.Systems{}) {
		return facts.Systems
	}
	then := s.Systems()
	if was := s.changedURL(facts, "Submitter.url"); was != "" && s.Submit != nil {
		then.Target = config.Origin(was)
	}
	s.recallDatabase(facts, s.Datasource, &then.Datasource)
	s.recallDatabase(facts, s.SkipDatasource, &then.Skips)
	return then
}

func (s *Step) recallDatabase(facts *store.Facts, ds *config.Datasource, name *string) {
	if ds == nil {
		return
	}
	if was := s.changedURL(facts, "datasource."+ds.Name+".url"); was != "" {
		*name = sqldb.DatabaseName(was, s.Settings.Home)
	}
}

// changedURL returns the URL that a setting had when the facts were stored. It returns "" if that is
// the same as today's, or was hidden as a secret.
func (s *Step) changedURL(facts *store.Facts, key string) string {
	was := shownValue(facts.Settings, key)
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
