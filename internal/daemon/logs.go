package daemon

import (
	"errors"
	"io"
	"os"

	"mdmbatch/config"
	"mdmbatch/internal/home"
	"mdmbatch/internal/logging"
)

// Logs returns the logs that the settings ask for. When it cannot, it returns the cause along
// with logs on stderr alone, so that a collector of JSON lines also gets the reason for a failed start.
func Logs(configPath string, stderr io.Writer) (*logging.Logs, error) {
	node, _ := os.Hostname()
	var bare config.Log
	file, cause := config.Load(configPath)
	if cause == nil {
		cause = home.ActAsOwner(file.Settings.Home)
	}
	if cause == nil {
		node = file.Settings.InstanceName
		bare.Format = file.Settings.Log.Format
		var logs *logging.Logs
		logs, cause = logging.New(file.Settings.Log, stderr, node)
		if cause == nil {
			return logs, nil
		}
	}
	logs, err := logging.New(bare, stderr, node)
	return logs, errors.Join(cause, err)
}
