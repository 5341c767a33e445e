-- One row for each call. One that waited for approval has its latest status.
WITH ranked AS (
  SELECT *, row_number() OVER (PARTITION BY workspace, COALESCE(approval_id, id) ORDER BY id DESC) AS place
  FROM events
  WHERE action = 'call' AND COALESCE(detail, '') <> 'dry_run'
)
SELECT {columns}
FROM ranked
WHERE place = 1
