package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"mdmbatch/config"
	"mdmbatch/internal/engine/deliver"
	"mdmbatch/internal/engine/plan"
	"mdmbatch/internal/engine/stage"
	"mdmbatch/internal/engine/transform"
	"mdmbatch/internal/logging"
	"mdmbatch/internal/sqlwriter"
	"mdmbatch/internal/store"
	"mdmbatch/internal/store/block"
	"mdmbatch/submitter"
	"mdmbatch/taskdef"
)

// destinations are where a step's records have effects. Each is nil where the step has none.
type destinations struct {
	target       submitter.Submitter
	writer, skip *sqlwriter.Writer
	closers      []func() error
}

func (d *destinations) close() {
	for _, closeOne := range d.closers {
		_ = closeOne()
	}
}

// moveRecords stages the step, or takes it up where the last run left it, and delivers it.
func (s *stepRun) moveRecords(ctx context.Context) (err error) {
	var to destinations
	defer to.close()
	if s.step == nil {
		err = s.stage(ctx, func(facts *store.Facts) error {
			facts.Round = s.round
			return s.tryDestinations(facts)
		})
	} else {
		err = s.resume(ctx)
	}
	if err != nil {
		return err
	}
	if err := s.stopForLosses(ctx); err != nil {
		return err
	}
	// Writers are bound only now, so that they see the context as staging left it, in this run or an earlier one.
	if err := s.openDestinations(&to, &s.step.Facts); err != nil {
		return err
	}
	writers, err := s.bindWriters(ctx, s.plan, s.step)
	if err != nil || s.step.Ledger.Total == 0 {
		return err
	}
	if to.target != nil {
		err = s.send(ctx, to.target, writers.Requests)
	} else {
		err = deliver.Load(ctx, s.watch.stop, s.loading(to.writer))
	}
	if errors.Is(err, errInterrupted) && s.step.Ledger.Pending == 0 {
		err = nil
	}
	if err == nil && to.skip != nil && s.step.Ledger.Failed > 0 {
		return deliver.LoadSkipped(s.watch.stop, s.loading(to.skip), writers.Skips.Judge)
	}
	return err
}

func (s *stepRun) stage(ctx context.Context, open func(*store.Facts) error) (err error) {
	start := time.Now()
	checks := stage.Checks{Layout: open}
	ownFile, readToEnd := s.plan.ReadsOwnFile(), false
	if ownFile {
		checks.File = func(sha256 string) error {
			readToEnd = true
			return s.acceptFile(ctx, sha256)
		}
	}
	s.step, err = stage.Run(ctx, s.watch.stop, s.db, s.plan, s.values, checks)
	if err != nil && ownFile && !readToEnd && s.watch.stop.Err() == nil {
		return stage.ExplainCopy(s.run.plan, err)
	} else if err != nil {
		return err
	}
	s.Metrics.CountStaged(s.step.Ledger.Counts)
	s.log.Info("input staged", logging.Event("step.staged"), zap.String("input", s.step.Facts.Input),
		zap.Int64("total", s.step.Ledger.Total), zap.Int64("rejected", s.step.Ledger.Failed), zap.Duration("took", time.Since(start)))
	return nil
}

func (s *stepRun) resume(ctx context.Context) error {
	facts := &s.step.Facts
	if facts.Submits != (s.plan.Submit != nil) {
		return errors.New("it has gained or lost its submit writer since it was staged. Put the job file back as it was, or cancel the task")
	}
	if err := s.stayOnSystems(ctx); err != nil {
		return err
	}
	facts.Settings = s.plan.Settings.Values
	for _, name := range s.plan.Settings.Submitter.CaptureColumns {
		if facts.Submits && !slices.Contains(facts.Captured, name) {
			facts.Captured = append(facts.Captured, name)
		}
	}
	return s.db.Save(ctx, s.step)
}

// tryDestinations finds a wrong table or certificate before a million records are read for it.
func (s *stepRun) tryDestinations(facts *store.Facts) error {
	var to destinations
	defer to.close()
	return s.openDestinations(&to, facts)
}

func (s *stepRun) openDestinations(to *destinations, facts *store.Facts) (err error) {
	if s.plan.Submit != nil {
		if to.target, err = s.plan.Submit.NewSubmitter(s.plan.Submit.Target); err != nil {
			return err
		}
		to.closers = append(to.closers, to.target.Close)
	}
	prepare := func(ds *config.Datasource, writes []taskdef.Write, layout *block.Layout) (w *sqlwriter.Writer, err error) {
		if ds == nil || len(facts.Layout.Fields) == 0 {
			return nil, nil
		}
		target, err := s.openTarget(ds)
		if err != nil {
			return nil, err
		}
		to.closers = append(to.closers, target.Close)
		err = deliver.Persist(s.watch.stop, s.db, &s.plan.Settings.Settings, s.log, func() (err error) {
			w, err = target.Prepare(s.watch.stop, writes, layout, s.plan.Sources(s.values, layout.Fields, facts.Input))
			return err
		})
		return w, err
	}
	if to.writer, err = prepare(s.plan.Datasource, s.plan.Spec.Write, &facts.Layout); err != nil {
		return err
	}
	if to.writer != nil {
		if err := to.writer.CheckSet(transform.Unused(s.plan.Spec)); err != nil {
			return err
		}
	}
	skips, err := transform.CompileSkips(s.plan.Spec.OnSkip, &facts.Layout, s.values, s.plan.Functions())
	if err != nil {
		return err
	}
	to.skip, err = prepare(s.plan.SkipDatasource, s.plan.Spec.OnSkip, &skips.Layout)
	return err
}

func (r *run) openTarget(ds *config.Datasource) (*sqlwriter.Target, error) {
	return sqlwriter.Open(*ds, r.Config().Settings.NodeTimeout)
}

func (s *stepRun) send(ctx context.Context, target submitter.Submitter, requests *plan.Requests) error {
	key := s.roundKey() + s.plan.KeySuffix
	return deliver.Send(ctx, s.watch.stop, deliver.Delivery{
		Run: s.db, Step: s.step, Requests: requests, Target: target, Settings: &s.plan.Settings.Settings,
		Key: key, Live: s.watch.live, Owned: s.job.Owned, Log: s.log, Meter: s.Metrics.HTTP,
	})
}

func (s *stepRun) loading(w *sqlwriter.Writer) deliver.Loading {
	l := deliver.Loading{
		Run: s.db, Step: s.step, Writer: w, Writers: s.plan.Settings.WriterNumber, Settings: &s.plan.Settings.Settings,
		Key: s.roundKey(), Owned: s.job.Owned, Log: s.log, Meter: s.Metrics.SQL,
	}
	// Several writers commit blocks in any order, which auto risks only for plain inserts. SQLite has one writer.
	orderMatters := slices.ContainsFunc(s.plan.Spec.Write, func(w taskdef.Write) bool { return w.Statement != nil || w.Table != nil && len(w.Table.Key) > 0 })
	if ds := s.plan.Datasource; ds == nil || strings.HasPrefix(ds.URL, "sqlite:") || l.Writers == config.Auto && orderMatters {
		l.Writers = 1
	}
	return l
}

// reconcile learns from the target what a run that was cut short has written after all. If the target
// cannot be asked, those records stay pending, and a restart finds their markers.
func (s *stepRun) reconcile(ctx context.Context) {
	if s.plan.Datasource == nil || s.step.Ledger.Pending == 0 {
		return
	}
	limited, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	target, err := s.openTarget(s.plan.Datasource)
	if err == nil {
		defer target.Close()
		err = deliver.Reconcile(ctx, limited, s.loading(nil), target)
	}
	if err != nil {
		s.log.Warn("the datasource could not be asked what it has committed; some pending records may be written", logging.Event("step.unreconciled"), zap.Error(err))
	}
}
