package exec

import (
	"fmt"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/internal/fault"
)

// Failure says that a relation or a source could not go on.
type Failure struct {
	Object *catalog.Object
	Cause  error
}

func (f *Failure) Error() string { return fmt.Sprintf("%s failed: %v", f.Object, f.Cause) }
func (f *Failure) Unwrap() error { return f.Cause }

// Supervise runs a function that drives the dataflow. A panic in it is an error, after which the dataflow must be
// closed. That is a *Failure if it came in the work for one object.
func (d *Dataflow) Supervise(drive func() error) (err error) {
	returned := false
	defer func() {
		if !returned && d.suspect != nil {
			err = &Failure{d.suspect, err}
		}
	}()
	defer fault.Contain("the dataflow", &err)
	d.suspect = nil
	err = drive()
	returned = true
	return err
}

// workFor runs a function on behalf of an object, which is to blame if it panics.
func (d *Dataflow) workFor(o *catalog.Object, work func()) {
	d.suspect = o
	work()
	d.suspect = nil
}

// quiesce brings the tasks to rest wherever the step was cut short. None sends again once it has answered.
func (d *Dataflow) quiesce() {
	var tasks []*task
	for _, j := range d.jobs {
		j.halt(errHalted)
		tasks = append(tasks, j.tasks...)
	}
	d.await(tasks, nil)
}
