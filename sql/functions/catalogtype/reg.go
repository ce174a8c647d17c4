package catalogtype

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Session is what regclass and its kin need of a kernel.Session.
type Session interface {
	// RegNamed returns the object that some text names, by the search path, as a value of a reg kind.
	RegNamed(kind types.Kind, text string) (types.Reg, error)
	// RegOf returns the value of a reg kind for an OID, which has no name if no such object exists.
	RegOf(kind types.Kind, oid types.OID) types.Reg
}

// Complete looks up whichever of a value's name and OID its input did not give.
func Complete(session any, kind types.Kind, r types.Reg) (types.Reg, error) {
	s, ok := session.(Session)
	switch {
	case !ok:
		return "", pgerr.Unsupported("the type %s outside a session's own statement", kind)
	case r.OID() == 0 && r.Name() != "":
		return s.RegNamed(kind, r.Name())
	}
	return s.RegOf(kind, r.OID()), nil
}

// InputVolatility is that of a cast to a reg kind, which reads the catalog.
const InputVolatility = kernel.Stable

// regCasts include one from each kind to itself, which completes a parameter.
func regCasts() (all []kernel.Cast) {
	add := func(context kernel.Context, from, to types.Kind, overload kernel.Overload) {
		all = append(all, kernel.Cast{Context: context, Overload: overload.Taking(from).Returning(to)})
	}
	for kind := types.Regclass; kind.IsReg(); kind++ {
		add(kernel.Implicit, kind, types.OIDKind, kernel.Total1(types.Reg.OID))
		add(kernel.Assignment, kind, types.Int4, kernel.Total1(func(r types.Reg) int32 { return int32(r.OID()) }))
		add(kernel.Assignment, kind, types.Int8, kernel.Total1(func(r types.Reg) int64 { return int64(r.OID()) }))
		add(kernel.Implicit, kind, kind, completing(func(r types.Reg) (types.Reg, error) { return r, nil }))
		add(kernel.Implicit, types.OIDKind, kind, completing(unnamed[types.OID]))
		add(kernel.Implicit, types.Int2, kind, completing(unnamed[int16]))
		add(kernel.Implicit, types.Int4, kind, completing(unnamed[int32]))
		add(kernel.Implicit, types.Int8, kind, completing(func(n int64) (types.Reg, error) {
			oid, err := narrowToOID(n)
			return types.NewReg(oid, ""), err
		}))
	}
	renamed := completing(func(r types.Reg) (types.Reg, error) { return unnamed(r.OID()) })
	for _, pair := range [][2]types.Kind{{types.Regproc, types.Regprocedure}, {types.Regoper, types.Regoperator}} {
		add(kernel.Implicit, pair[0], pair[1], renamed)
		add(kernel.Implicit, pair[1], pair[0], renamed)
	}
	return all
}

func unnamed[T int16 | int32 | types.OID](n T) (types.Reg, error) {
	return types.NewReg(types.OID(n), ""), nil
}

// completing makes a function that gives a reg kind from one that gives a name or an OID.
func completing[A types.Value](partial func(A) (types.Reg, error)) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Append1(func(dst []byte, a A) ([]byte, error) {
			r, err := partial(a)
			if err == nil {
				r, err = Complete(call.Session, call.Result.Kind, r)
			}
			return append(dst, r...), err
		})
	})
}
