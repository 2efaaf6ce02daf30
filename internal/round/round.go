// Package round is the seam between the engine and what runs its tasks on other machines.
//
// A statement that is divided runs in rounds. The engine writes a round's tasks to a file of the
// database, and each task writes its report to another, so only names cross this seam.
package round

import "context"

// Round is tasks that may run in any order, at once, and more than once.
type Round struct {
	Database string // its folder or URL
	Name     string // of the file that has the tasks
	Title    string // for people; it has nothing of the statement's text
	Tasks    int
}

// Outcome is what one run of a task gave.
type Outcome struct {
	Report string // the name of its file
	Last   bool   // no later task is wanted
	// Unreached, in the place of a report, is a file that the worker cannot open, or in whose place it finds
	// another. The client may do better.
	Unreached string
}

// Runner runs a round, and shows done one outcome of each task up to the first that is the last. It
// makes those calls one at a time.
type Runner func(ctx context.Context, r Round, done func(task int, o Outcome)) error

// Worker runs one task of a round of the database that it came from.
type Worker func(ctx context.Context, round string, task int) (Outcome, error)

// Cluster is the part that an open database plays. Its fields are hidden, since users hold one.
type Cluster struct {
	runner Runner
	worker *Worker
}

// Client returns the part of a database whose statements are divided.
func Client(r Runner) Cluster { return Cluster{runner: r} }

// Member returns the part of a database that runs tasks. Opening it sets *w.
func Member(w *Worker) Cluster { return Cluster{worker: w} }

// Join gives c the worker of a database that has opened, and returns that database's runner, or nil.
func Join(c Cluster, w Worker) Runner {
	if c.worker != nil {
		*c.worker = w
	}
	return c.runner
}

// Here returns a runner that runs a round's tasks in this process, in order.
func Here(w *Worker) Runner {
	return func(ctx context.Context, r Round, done func(int, Outcome)) error {
		for task := range r.Tasks {
			o, err := (*w)(ctx, r.Name, task)
			if err != nil {
				return err
			}
			if done(task, o); o.Last {
				break
			}
		}
		return nil
	}
}
