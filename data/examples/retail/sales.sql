-- One wave of a fortnight's 3,000 order lines; @wave is 1, 2 or 3. Each wave has lines of every
-- day, and an order's lines come in different waves. Some have no customer, and some no quantity.
INSERT INTO order_lines
WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 3000),
  lines AS (SELECT i, 1 + i / 3 AS o FROM n)
SELECT o, 1 + i % 3, 1 + o * 5 % 8, iif(o % 20, 1 + o * 37 % 199, NULL), 1 + i * 7 % 40,
  date('2031-03-01', ((o - 1) * 14 / 1000) || ' days'), iif(i % 250, 1 + i % 4, 0),
  (199 + i * 7 % 40 * 85) / 100.0
FROM lines WHERE 1 + i * 7919 % 101 % 3 = @wave;

-- Word that customers have moved comes after some of their later sales, and before earlier ones.
UPDATE customers SET city = 'Harbour', changed = '2031-03-08' WHERE @wave = 2 AND id % 10 = 1;

-- This product is sold long before the catalogue has it.
INSERT INTO products SELECT 40, 'Product 40', 'Garden' WHERE @wave = 3;
