package ops

import "mdmbatch/config"

// Users returns those whose tokens are valid now. Unlike the settings of Config, a line that was
// deleted or changed does not stay in force while Batch.properties has a fault.
func (o *Ops) Users() map[string]config.User {
	o.Config() // reads any edit, and logs it
	return o.follower.Users()
}
