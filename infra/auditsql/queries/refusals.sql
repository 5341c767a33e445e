-- What was refused, and why.
SELECT workspace, user_id, action, connection, code, count(*) AS refusals
FROM events
WHERE status = 'refused'
GROUP BY workspace, user_id, action, connection, code
ORDER BY refusals DESC, workspace, user_id, action, connection, code
