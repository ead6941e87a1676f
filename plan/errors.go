package plan

import "github.com/horizon-browser/sdk/internal/fault"

// The failures of this package. Match them with [errors.Is].
var (
	// ErrInvalid means that the plan or an option is wrong. Nothing was started.
	ErrInvalid error = fault.Code("plan_invalid")
	// ErrStepFailed means that a step failed or was skipped.
	ErrStepFailed error = fault.Code("step_failed")
	// ErrProjection means that every step passed but their result does not fit the plan's "project".
	ErrProjection error = fault.Code("projection_failed")
	// ErrDeadline means that the job ran out of time.
	ErrDeadline error = fault.Code("deadline_exceeded")
	// ErrCancelled means that the caller's context was cancelled.
	ErrCancelled error = fault.Code("cancelled")
	// ErrServer means that the MCP server could not be reached or asked for its tools.
	ErrServer error = fault.Code("server_unavailable")
	// ErrRelease means that a browser of the job could not be closed.
	ErrRelease error = fault.Code("release_failed")
	// ErrSeriesStopped means that a [Series] did not run a plan, since an earlier one could not get or give back its device.
	ErrSeriesStopped error = fault.Code("series_stopped")
	// ErrStorage means that a job's files could not be written or read.
	ErrStorage error = fault.Code("job_storage_failed")
	// ErrUnknownJob means that no job has the given id.
	ErrUnknownJob error = fault.Code("job_unknown")
	// ErrJobLive means that the lease on the job, or on its panel, has not ended.
	ErrJobLive error = fault.Code("job_live")
	// ErrUncertain means that the job stopped in a step that may have run.
	ErrUncertain error = fault.Code("step_uncertain")
	// ErrNotResumable means that the job succeeded, has another format, or
	// needs a browser or a credential that is gone.
	ErrNotResumable error = fault.Code("job_not_resumable")
)
