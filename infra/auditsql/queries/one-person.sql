-- One person's history. Put their workspace and id in the WHERE line.
SELECT occurred_at, action, user_id, connection, tool, status, approver, detail
FROM events
WHERE workspace = 'acme' AND 'ben' IN (user_id, subject, approver)
ORDER BY occurred_at, id
