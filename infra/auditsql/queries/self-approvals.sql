-- Requests that the person who asked approved.
SELECT occurred_at, workspace, user_id, connection, tool, approval_id
FROM events
WHERE action = 'decide-approval' AND status = 'approved' AND user_id = subject
ORDER BY occurred_at
