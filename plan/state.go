package plan

import "time"

const stateVersion = 4

// Status is where a job stands.
type Status string

// The statuses of a job.
const (
	// Prepared is a lease: a runner may be at work until the deadline.
	Prepared  Status = "prepared"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
	TimedOut  Status = "timed_out"

	legacyRunning Status = "running"
)

// State is a job's state.json. Times are Unix milliseconds.
type State struct {
	Version int    `json:"version"`
	JobID   string `json:"job_id"`
	// Status, when it comes from [Jobs], is TimedOut for a lease that is past its deadline.
	Status                  Status     `json:"status"`
	CreatedAtMillis         int64      `json:"created_at_millis"`
	UpdatedAtMillis         int64      `json:"updated_at_millis"`
	ExecutionTimeoutSeconds int64      `json:"execution_timeout_seconds,omitempty"`
	DeadlineAtMillis        int64      `json:"deadline_at_millis,omitempty"`
	RunnerPID               int        `json:"runner_pid"`
	PlanFile                string     `json:"plan_file"`
	ReportFile              string     `json:"report_file,omitempty"`
	CompletedSteps          int        `json:"completed_steps"`
	Checkpoint              Checkpoint `json:"checkpoint,omitzero"`
	Error                   string     `json:"error,omitempty"`
	// Target is the one given to [Runner.Run].
	Target string `json:"target,omitempty"`
	// Labels are those of the [Runner] that last ran the job.
	Labels map[string]string `json:"labels,omitempty"`
}

// A Checkpoint says how far a job has come. It holds no results, so saving it
// costs the same however large they are.
type Checkpoint struct {
	Completed []Completion `json:"completed,omitempty"`
	// Intent is the call that was about to be made, or has no verified result.
	Intent *Intent `json:"intent,omitempty"`
	// Skipped lists the uncertain steps that a resume passed over.
	Skipped []string `json:"skipped,omitempty"`
}

// A Completion is a step with a verified result.
type Completion struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// ReportFile holds the [StepResult]. It is relative to the job's folder.
	ReportFile string `json:"report_file"`
}

// An Intent is a call that may have run.
type Intent struct {
	StepID string `json:"step_id"`
	Tool   string `json:"tool"`
	// Status is "dispatched", or "uncertain" once the runner has stopped waiting.
	Status string `json:"status"`
}

// expire ends a lease without a write, which a dead runner cannot make.
func (s *State) expire(now time.Time) {
	leased := s.Status == Prepared || s.Status == legacyRunning
	if leased && s.DeadlineAtMillis != 0 && now.UnixMilli() >= s.DeadlineAtMillis {
		s.Status = TimedOut
	}
}

// lease gives the job to this process until deadline.
func (s *State) lease(pid int, deadline time.Time, timeout time.Duration) {
	s.Status, s.RunnerPID, s.Error, s.ReportFile = Prepared, pid, "", ""
	s.DeadlineAtMillis = deadline.UnixMilli()
	s.ExecutionTimeoutSeconds = int64((timeout + time.Second - 1) / time.Second)
}
