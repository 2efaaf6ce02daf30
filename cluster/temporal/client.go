package temporal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/round"
)

const (
	lookEvery = time.Second
	// patience is how long a round waits for a server that does not answer, or a queue with no worker.
	patience = 10 * time.Second
)

var errNoWorker = errors.New("no worker takes tasks from its queue")

// run is a round.Runner.
func (c *Client) run(ctx context.Context, r round.Round, done func(int, round.Outcome)) error {
	id := "penstock-" + strings.TrimSuffix(path.Base(r.Name), path.Ext(r.Name)) + "-" + r.Title
	starting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	run, err := c.server.ExecuteWorkflow(starting, client.StartWorkflowOptions{
		ID: id, TaskQueue: c.options.TaskQueue, WorkflowExecutionTimeout: longestRound, WorkflowTaskTimeout: silence,
	}, workflowName, r)
	if err == nil {
		err = c.await(ctx, run, done)
	}
	if err == nil {
		return nil
	}
	// Even a start that failed may have reached the server.
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = c.server.CancelWorkflow(ending, id, "") // one that goes on leaves only orphans
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return c.failure(err)
}

// await shows done each outcome once, as soon as it is known.
func (c *Client) await(ctx context.Context, run client.WorkflowRun, done func(int, round.Outcome)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var final map[int]round.Outcome
	ended, looks := make(chan error, 1), make(chan look)
	go func() { ended <- run.Get(ctx, &final) }()
	go c.watch(ctx, run, looks)
	shown := map[int]bool{}
	show := func(outcomes map[int]round.Outcome) {
		for _, task := range slices.Sorted(maps.Keys(outcomes)) {
			if !shown[task] {
				shown[task] = true
				done(task, outcomes[task])
			}
		}
	}
	for served := time.Now(); ; {
		select {
		case err := <-ended:
			show(final)
			return err
		case l := <-looks:
			if show(l.outcomes); l.trouble == nil {
				served = time.Now()
			} else if time.Since(served) > patience {
				return l.trouble
			}
		}
	}
}

// look is how a running round stands.
type look struct {
	outcomes map[int]round.Outcome
	trouble  error // why nobody may be working on it
}

func (c *Client) watch(ctx context.Context, run client.WorkflowRun, looks chan<- look) {
	for ticks := time.Tick(lookEvery); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		select {
		case looks <- c.look(ctx, run):
		case <-ctx.Done():
		}
	}
}

func (c *Client) look(ctx context.Context, run client.WorkflowRun) (l look) {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	// A busy worker takes no activity, but it always waits for workflow tasks.
	queue, err := c.server.DescribeTaskQueue(ctx, c.options.TaskQueue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		return look{trouble: err}
	}
	if len(queue.GetPollers()) == 0 {
		return look{trouble: errNoWorker}
	}
	if answer, err := c.server.QueryWorkflow(ctx, run.GetID(), run.GetRunID(), outcomesQuery); err == nil {
		_ = answer.Get(&l.outcomes) // only the progress waits for it
	}
	return l
}

// failure returns a task's own error if it has one, and otherwise the error remote.
func (c *Client) failure(err error) error {
	if task, ok := errors.AsType[*sdk.ApplicationError](err); ok && task.HasDetails() {
		if e := new(errs.Error); task.Details(e) == nil && e.Code != errs.Canceled {
			return e
		}
	}
	e := &errs.Error{Code: errs.Remote, Message: fmt.Sprintf("Temporal at %s: %v", c.options.Address, err), Err: err}
	if errors.Is(err, errNoWorker) {
		return errs.Hinted(e, "nothing was changed; start penstock worker with the same --temporal flags")
	}
	return errs.Hinted(e, "nothing was changed; check the server and the workers' logs, then run the statement again")
}
