-- Each write, with its approver or the admin who let it run without one.
SELECT occurred_at, workspace, user_id, connection, tool, status, approver, loosened_by
FROM calls
WHERE approval_id IS NOT NULL OR loosened_by IS NOT NULL
ORDER BY occurred_at
