package connect

import (
	"cmp"
	"fmt"
	"os/user"
	"slices"
	"strings"
)

// DefaultPort is the port of a host for which none is set.
const DefaultPort = "5432"

// An Address is one of the hosts that a URL leads to.
type Address struct {
	// Host is a name, the folder of a socket, or empty for the default socket.
	Host string
	// IP is the value of hostaddr. If there is one, it is used in place of looking Host up.
	IP   string
	Port string
}

// Resolve returns the hosts and the database that a URL, its service file and the environment name. It
// reads no certificate, and does not connect. A login that is not empty replaces the URL's user.
func Resolve(url, login string) (addresses []Address, database string, err error) {
	settings, err := resolve(url, Settings{"user": login}, nil)
	if err != nil {
		return nil, "", err
	}
	addresses, err = settings.addresses()
	database = cmp.Or(settings["dbname"], settings["user"])
	if database == "" {
		if account, err := user.Current(); err == nil {
			database = account.Username
		}
	}
	return addresses, database, err
}

// addresses pairs up the lists of host, hostaddr and port.
func (s Settings) addresses() ([]Address, error) {
	hosts := strings.Split(cmp.Or(s["host"], s["hostaddr"]), ",")
	ips := strings.Split(s["hostaddr"], ",")
	ports := strings.Split(s["port"], ",")
	if len(ports) == 1 {
		ports = slices.Repeat(ports, len(hosts))
	}
	if s["hostaddr"] == "" {
		ips = make([]string, len(hosts))
	}
	if len(ports) != len(hosts) || len(ips) != len(hosts) {
		return nil, fmt.Errorf("the lists of host, hostaddr and port differ in length. Give a value for each of the %d hosts", len(hosts))
	}
	var addresses []Address
	for i, host := range hosts {
		addresses = append(addresses, Address{Host: cmp.Or(host, ips[i]), IP: ips[i], Port: cmp.Or(ports[i], DefaultPort)})
	}
	return addresses, nil
}
