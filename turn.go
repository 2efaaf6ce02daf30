package penstock

import (
	"context"
	"time"
)

// A slow write would lose every race against a stream of quick ones. So after a few losses it
// claims a turn, and writers that have not claimed one wait before they commit.
const (
	lossesBeforeTurn = 3
	// patience bounds that wait, since the claimant may be a process that is stopped.
	patience = 5 * time.Second
)

// claimTurn is for a statement that has lost some races since it began. It claims nothing if it
// has a turn, or takes longer than others would wait.
func (st *statement) claimTurn(began time.Time) (release func()) {
	if st.hasTurn || time.Since(began) > lossesBeforeTurn*patience {
		return func() {}
	}
	st.hasTurn = true
	end := st.db.store.ClaimTurn()
	return func() {
		st.hasTurn = false
		end()
	}
}

func (st *statement) giveWay(ctx context.Context) error {
	for try, began := 2, time.Now(); !st.hasTurn && time.Since(began) < patience && st.db.store.TurnClaimed(); try++ {
		if err := backOff(ctx, try); err != nil {
			return err
		}
	}
	return ctx.Err()
}
