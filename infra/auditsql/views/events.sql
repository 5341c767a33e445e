-- One row for each call, decision or change. A start with no outcome is unknown.
WITH items AS (
  SELECT
    {values}
  FROM exports
), ranked AS (
  SELECT *, row_number() OVER (PARTITION BY workspace, occurred_at, id ORDER BY CASE status WHEN 'running' THEN 1 ELSE 0 END) AS place
  FROM items
  WHERE id IS NOT NULL
)
SELECT {folded}
FROM ranked
WHERE place = 1
