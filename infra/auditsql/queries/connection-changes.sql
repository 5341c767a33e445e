-- Changes to connections: their sign-ins, sharing, tools and badges.
SELECT occurred_at, workspace, user_id, action, connection, tool, access, status, detail
FROM events
WHERE connection IS NOT NULL AND approval_id IS NULL AND action <> 'call'
ORDER BY occurred_at
