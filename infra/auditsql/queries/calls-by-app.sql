-- Calls by app and outcome.
SELECT workspace, connection, status, count(*) AS calls
FROM calls
GROUP BY workspace, connection, status
ORDER BY workspace, connection, status
