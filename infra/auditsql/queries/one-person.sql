-- One person's history. Put their workspace and id in the first line.
WITH person AS (SELECT 'acme' AS their_workspace, 'ben' AS their_id)
SELECT occurred_at, action, user_id, connection, tool, status, approver, detail
FROM events, person
WHERE workspace = their_workspace AND their_id IN (user_id, subject, approver)
ORDER BY occurred_at, id
