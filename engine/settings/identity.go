package settings

import (
	"cmp"
	"maps"
)

// The parameters that only Acting can change, and the value of the first when no role has been set.
const (
	RoleParameter    = "role"
	SessionParameter = "session_authorization"
	NoRole           = "none"
)

// Identity is who a session is. It is among the settings so that it is undone with them, and outdates plans as they do.
type Identity struct {
	// Role is the one whose rights apply. RoleName is empty unless SET ROLE chose it.
	SessionRole, Role     uint64
	SessionName, RoleName string
	Superuser             bool
}

// Acting returns a copy with another identity.
func (v Values) Acting(as Identity) *Values {
	v.text, v.Reported, v.Identity = maps.Clone(v.text), maps.Clone(v.Reported), as
	for name, value := range map[string]string{
		RoleParameter: cmp.Or(as.RoleName, NoRole), SessionParameter: as.SessionName, "is_superuser": OnOff(as.Superuser),
	} {
		p, _ := find(name)     // all three are parameters,
		_ = v.assign(p, value) // and take any text
	}
	return &v
}
