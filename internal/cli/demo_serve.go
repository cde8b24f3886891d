package cli

import (
	"context"
	"os"
	"path/filepath"

	"mdmbatch/internal/demo"
	"mdmbatch/internal/web"
)

// serveDemo is the daemon itself, so that Ctrl-C reaches it once and it drains.
func (a *app) serveDemo(interrupt context.Context) error {
	ctx := context.WithoutCancel(interrupt)
	d, token, err := demo.NewWithConsole(ctx, a.parts)
	if err != nil {
		return err
	}
	defer d.Close()
	logFile, err := os.Create(d.DaemonLog())
	if err != nil {
		return err
	}
	defer logFile.Close()
	logs, err := d.NewLogs(logFile)
	if err != nil {
		return err
	}
	defer logs.Close()
	stop, err := web.Start(ctx, d.Ops, logs)
	if err != nil {
		return err
	}
	defer stop()
	settings := d.Config().Settings
	link := "http://" + settings.HTTP.Listen + "/login?token=" + token
	err = a.show(map[string]string{"url": link, "home": settings.Home}, func() {
		a.heading("The demo's console is up. This link signs in as an operator:")
		a.printf("\n  %s\n\n", link)
		a.printf("Files to upload are in %s. Requests go only to the stand-in server.\nCtrl-C ends the demo.\n", filepath.Join(settings.Home, "input"))
	})
	if err != nil {
		return err
	}
	return d.Serve(interrupt, logs)
}
