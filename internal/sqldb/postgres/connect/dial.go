package connect

import (
	"fmt"
	"net"
	"strconv"
	"time"
)

// dialer applies the keepalives settings and tcp_user_timeout.
func (s Settings) dialer() (*net.Dialer, error) {
	numbers := map[string]int{"keepalives": 1}
	for _, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout"} {
		if s[name] == "" {
			continue
		}
		n, err := strconv.Atoi(s[name])
		if err != nil {
			return nil, fmt.Errorf("%s is not valid. Write a whole number", name)
		}
		numbers[name] = max(n, 0)
	}
	dialer := &net.Dialer{
		Control: limitResending(time.Duration(numbers["tcp_user_timeout"]) * time.Millisecond),
		KeepAliveConfig: net.KeepAliveConfig{
			Enable:   numbers["keepalives"] != 0,
			Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
			Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
			Count:    numbers["keepalives_count"],
		},
	}
	if !dialer.KeepAliveConfig.Enable {
		dialer.KeepAlive = -1
	}
	return dialer, nil
}
