package redisslots

// SkipRestoreTime makes the first use of a pool as quick as any other.
func (l *Leaser) SkipRestoreTime() { l.restoreTime = 0 }
