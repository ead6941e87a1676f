package session_test

const childVariable = "SESSION_TEST_CHILD"

func runChild(string) int { return 0 }
