package temporal

import (
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/penstockdb/penstock/internal/round"
)

// The names that Temporal shows.
const (
	workflowName  = "PenstockRound"
	activityName  = "PenstockTask"
	outcomesQuery = "outcomes"
)

const (
	// A worker that is silent for so long is taken for dead, and another runs its task.
	silence      = 5 * time.Second
	heartbeat    = time.Second
	longestRound = 24 * time.Hour
	mostAttempts = 5
	// Temporal stalls a workflow that has 2,000 pending activities.
	mostPending = 500
)

// task is the argument of an activity.
type task struct {
	Database, Round, Title string
	Index                  int
}

// runRound is the workflow. It returns an outcome for each task up to the first that is the last, and
// for any later one that had ended by then.
func runRound(ctx workflow.Context, r round.Round) (map[int]round.Outcome, error) {
	outcomes := map[int]round.Outcome{}
	if err := workflow.SetQueryHandler(ctx, outcomesQuery, func() (map[int]round.Outcome, error) { return outcomes, nil }); err != nil {
		return nil, err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestRound, HeartbeatTimeout: silence,
		RetryPolicy: &sdk.RetryPolicy{InitialInterval: 250 * time.Millisecond, MaximumAttempts: mostAttempts},
	})
	var failure error
	var cancels []workflow.CancelFunc // by task
	wanted, pending, ended := r.Tasks, 0, workflow.NewSelector(ctx)
	for len(cancels) < wanted || pending > 0 {
		if len(cancels) >= wanted || pending == mostPending {
			ended.Select(ctx)
			continue
		}
		index := len(cancels)
		own, cancel := workflow.WithCancel(ctx)
		cancels, pending = append(cancels, cancel), pending+1
		ended.AddFuture(workflow.ExecuteActivity(own, activityName, task{r.Database, r.Name, r.Title, index}), func(f workflow.Future) {
			var outcome round.Outcome
			err := f.Get(ctx, &outcome)
			if pending--; err == nil {
				outcomes[index] = outcome
			}
			// As on one machine, the lowest task that fails or is the last ends the round.
			if index < wanted && (err != nil || outcome.Last) {
				wanted, failure = index+1, err
				for _, cancel := range cancels[wanted:] {
					cancel()
				}
			}
		})
	}
	return outcomes, failure
}
