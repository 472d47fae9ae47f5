-- One SELECT to a line. One that ends in "-- ordered" must also give its rows in order.
SELECT * FROM dept
SELECT e.*, d.title FROM emp e JOIN dept d ON d.id = e.dept
SELECT * FROM emp e LEFT JOIN dept d ON d.id = e.dept AND d.title <> 'ops'
SELECT e.name, d.title FROM emp e RIGHT JOIN dept d ON d.id = e.dept
SELECT e.name, d.title FROM emp e FULL JOIN dept d ON d.id = e.dept
SELECT * FROM p CROSS JOIN dept
SELECT * FROM p JOIN q ON p.k = q.k OR p.v = q.v
SELECT * FROM p, q WHERE (p.k = q.k AND p.v < q.v OR p.v = q.v OR p.k IS NULL) AND p.v + 1 <> q.k
SELECT * FROM p LEFT JOIN q ON (p.k = q.k OR p.v = q.v) AND p.v > 10
SELECT * FROM p LEFT JOIN q ON p.k = q.k OR p.k IS NULL AND q.k IS NULL
SELECT * FROM p WHERE EXISTS (SELECT FROM q WHERE p.k = q.k OR p.v = q.v)
SELECT * FROM p WHERE NOT EXISTS (SELECT FROM q WHERE p.k = q.k OR p.v = q.v)
SELECT e.id, b.id, d.id FROM emp e LEFT JOIN emp b ON b.id = e.boss OR b.pay = e.pay LEFT JOIN dept d ON d.id = e.dept OR d.id = b.boss
SELECT * FROM p JOIN q USING (k)
SELECT * FROM p LEFT JOIN q USING (k, v)
SELECT k, p.k, q.k FROM p RIGHT JOIN q USING (k)
SELECT * FROM p FULL JOIN q USING (k)
SELECT * FROM p NATURAL JOIN q
SELECT * FROM p NATURAL FULL JOIN q WHERE k > 1
SELECT k, count(*) FROM p FULL JOIN q USING (k) FULL JOIN p r USING (k) GROUP BY k
SELECT * FROM p NATURAL JOIN dept
SELECT name, title FROM emp, dept WHERE dept = dept.id AND pay > 10
SELECT e.name, m.name, title FROM emp e, dept d, emp m WHERE e.boss = m.id AND d.id = m.dept AND (e.pay > 20 OR m.pay > 40)
SELECT e.name, title, p.v FROM emp e LEFT JOIN (dept d JOIN p ON p.k = d.id) ON d.id = e.dept
SELECT j.k, j.w FROM (p JOIN q USING (k)) AS j (k, u, w)
SELECT p.k, e.name FROM p, emp e RIGHT JOIN dept d ON d.id = e.dept WHERE p.k = d.id
SELECT x, y FROM p AS t (x, y) WHERE x > 1
SELECT t.a + 1 FROM (SELECT k, v FROM p WHERE v > 0) t (a)
SELECT * FROM (SELECT p.k, q.k FROM p JOIN q ON p.v = q.v) t
SELECT * FROM (SELECT * FROM (SELECT dept, sum(pay) s FROM emp GROUP BY 1) a WHERE s > 20) b
SELECT d.title, t.n FROM dept d LEFT JOIN (SELECT dept, count(*) n, 1 one FROM emp GROUP BY dept) t ON t.dept = d.id
SELECT d.title, t.one FROM dept d LEFT JOIN (SELECT dept, 1 one FROM emp) t ON t.dept = d.id
SELECT d.title, t.name FROM dept d, LATERAL (SELECT name FROM emp WHERE dept = d.id) t
SELECT d.title, t.* FROM dept d LEFT JOIN LATERAL (SELECT name, 1 AS one FROM emp WHERE dept = d.id ORDER BY pay DESC, id LIMIT 2) t ON true
SELECT d.title, t.* FROM dept d CROSS JOIN LATERAL (SELECT count(*) n, max(pay) m FROM emp WHERE dept = d.id) t
SELECT k, t.s, u.d FROM p, LATERAL (SELECT k + v AS s) t, LATERAL (SELECT s * 2 AS d) u
SELECT k, t.x FROM p, LATERAL (VALUES (k), (v), (0)) t (x)
SELECT p.k, d.id, t.v FROM p, dept d JOIN LATERAL (SELECT v FROM q WHERE q.k = p.k AND q.v > d.id) t ON t.v < 30
WITH t AS (SELECT dept, sum(pay) total FROM emp GROUP BY dept) SELECT * FROM t WHERE total > (SELECT avg(total) FROM t)
WITH t AS (SELECT k, v FROM p) SELECT a.k, b.v FROM t a JOIN t b ON a.k = b.k + 1
WITH t (a, b) AS (SELECT k, v FROM p), u AS (SELECT a FROM t WHERE b > 10) SELECT * FROM t JOIN u USING (a)
WITH p AS (SELECT k + 1 AS k FROM p) SELECT * FROM p UNION ALL SELECT * FROM p
WITH t AS (SELECT k, v FROM q) SELECT (SELECT max(v) FROM t WHERE t.k = p.k), (SELECT v FROM t WHERE t.k = p.k ORDER BY v LIMIT 1), (SELECT v FROM t WHERE t.k > p.k ORDER BY v LIMIT 1) FROM p
WITH t AS (SELECT DISTINCT k FROM p) SELECT * FROM t, (SELECT * FROM t) u WHERE t.k < u.k
WITH unused AS (SELECT 1) SELECT * FROM (WITH t AS (SELECT k FROM q) SELECT * FROM t) u
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT sum(i) FROM n
WITH RECURSIVE chain AS (SELECT id, name AS path, 0 AS depth FROM emp WHERE boss IS NULL UNION ALL SELECT e.id, c.path || '/' || e.name, depth + 1 FROM emp e JOIN chain c ON e.boss = c.id) SELECT * FROM chain
WITH RECURSIVE n (i) AS (VALUES (0) UNION SELECT (i + 1) % 3 FROM n) SELECT a.i, b.i FROM n a, n b WHERE a.i < b.i
WITH RECURSIVE n AS (SELECT k FROM p UNION SELECT k FROM q) SELECT * FROM n
VALUES (1, 'a'), (2, NULL), (NULL, 'c')
SELECT b FROM (VALUES (1, 'a'), (2, 'b')) t (a, b) JOIN p ON k = a
VALUES (3), (1), ((SELECT max(k) FROM p)) ORDER BY 1 LIMIT 2 -- ordered
SELECT 1 + 1, 'x', NULL
SELECT 1 WHERE false
TABLE q
SELECT k FROM p UNION SELECT k FROM q
SELECT * FROM p UNION ALL SELECT * FROM q UNION ALL SELECT id, dept FROM emp
SELECT k FROM p INTERSECT SELECT k FROM q
SELECT k FROM p INTERSECT ALL SELECT k FROM q
SELECT k FROM p EXCEPT SELECT v FROM q EXCEPT SELECT 3
SELECT k FROM p EXCEPT ALL SELECT k FROM q
SELECT k FROM p UNION SELECT k FROM q UNION ALL SELECT k FROM q INTERSECT SELECT id FROM dept
SELECT k AS n FROM p UNION SELECT v FROM q ORDER BY n DESC NULLS LAST LIMIT 3 OFFSET 1 -- ordered
(SELECT k FROM p ORDER BY v, k LIMIT 2) UNION ALL (SELECT k FROM q ORDER BY k DESC LIMIT 1)
SELECT NULL, hired FROM emp UNION SELECT k, '2030-01-01' FROM p
SELECT '7' UNION ALL SELECT k FROM p
SELECT count(*), count(v), sum(v), min(v), count(DISTINCT k) FROM p
SELECT count(*), sum(v) FROM p WHERE false
SELECT k, sum(v) FROM p GROUP BY k
SELECT sum(v) AS total, k % 2 AS odd FROM p GROUP BY 2
SELECT k % 2 AS odd, max(v) - min(v) FROM p GROUP BY odd
SELECT k % 2 AS k, count(*) FROM p GROUP BY k
SELECT (k + 1) * 2, count(*) FROM p GROUP BY p.k + 1
SELECT count(*) FROM p GROUP BY k
SELECT 'all', count(*) FROM p GROUP BY 1
SELECT 1 FROM p HAVING count(*) > 2
SELECT 1 FROM p GROUP BY ()
SELECT d.id, d.title, count(e.id) FROM dept d LEFT JOIN emp e ON e.dept = d.id GROUP BY d.id
SELECT dept, sum(pay) AS pay FROM emp GROUP BY dept HAVING sum(pay) > 30 AND dept IS NOT NULL ORDER BY pay DESC -- ordered
SELECT dept FROM emp GROUP BY dept ORDER BY count(*) DESC, dept -- ordered
SELECT k, count(*) FILTER (WHERE v > 10), sum(v) FILTER (WHERE v < 30) FROM p GROUP BY k
SELECT dept, string_agg(name, ',' ORDER BY name DESC) FROM emp GROUP BY dept
SELECT k, v, count(*) FROM p GROUP BY ROLLUP (k, v)
SELECT k, v, sum(k), grouping(k, v) FROM p GROUP BY CUBE (k, v)
SELECT coalesce(k, -1), count(*) FROM p GROUP BY GROUPING SETS ((k), (v), ()) HAVING count(*) > 1
SELECT k IS NOT NULL, CASE k WHEN 1 THEN 'one' END, count(*) FROM p GROUP BY ROLLUP (k IS NULL, k)
SELECT k, sum(v) FROM p WHERE false GROUP BY ROLLUP (k)
SELECT k, rank() OVER (ORDER BY sum(v)) FROM p GROUP BY DISTINCT ROLLUP (k), ROLLUP (k)
SELECT DISTINCT k FROM p
SELECT DISTINCT * FROM p ORDER BY k, v DESC -- ordered
SELECT DISTINCT k + 1, 'x' FROM p ORDER BY k + 1 LIMIT 2 -- ordered
SELECT DISTINCT count(*) FROM p GROUP BY k
SELECT DISTINCT ON (dept) dept, name FROM emp ORDER BY dept, pay DESC, id -- ordered
SELECT DISTINCT ON (k % 2) v FROM p ORDER BY k % 2, v
SELECT DISTINCT ON (1) count(*), k FROM p GROUP BY k ORDER BY 1, 2
SELECT name, row_number() OVER (PARTITION BY dept ORDER BY pay, id) FROM emp
SELECT name, pay - lag(pay) OVER w, sum(pay) OVER (w ROWS 1 PRECEDING) FROM emp WINDOW w AS (ORDER BY id)
SELECT name, rank() OVER b FROM emp WINDOW a AS (PARTITION BY dept), b AS (a ORDER BY pay DESC NULLS LAST)
SELECT dept, sum(pay), sum(sum(pay)) OVER (ORDER BY dept) FROM emp GROUP BY dept
SELECT name FROM emp ORDER BY dense_rank() OVER (ORDER BY pay), id -- ordered
SELECT DISTINCT count(*) OVER (PARTITION BY k) FROM p
SELECT * FROM (SELECT name, rank() OVER (PARTITION BY dept ORDER BY pay) r FROM emp) t WHERE r = 1
SELECT sum(v) OVER (ORDER BY k) AS v, v AS w FROM p
SELECT name FROM emp ORDER BY pay DESC, id -- ordered
SELECT name, -id AS id FROM emp ORDER BY id -- ordered
SELECT name, -id AS id FROM emp ORDER BY id + 0 LIMIT ALL OFFSET 2 -- ordered
SELECT * FROM p ORDER BY 2 NULLS FIRST, 1 FETCH FIRST 3 ROWS ONLY -- ordered
SELECT k FROM p ORDER BY k FETCH FIRST ROW WITH TIES
SELECT k FROM p ORDER BY k OFFSET 1 FETCH FIRST 2 ROWS WITH TIES
SELECT k FROM p LIMIT 0
SELECT * FROM p WHERE k IN (SELECT k FROM q)
SELECT * FROM p WHERE k NOT IN (SELECT k FROM q)
SELECT * FROM p WHERE k NOT IN (SELECT k FROM q WHERE k > 1)
SELECT * FROM p WHERE k NOT IN (SELECT k FROM q WHERE false)
SELECT * FROM emp WHERE id NOT IN (SELECT id FROM dept)
SELECT d.id FROM emp e RIGHT JOIN dept d ON d.id = e.dept WHERE e.id NOT IN (SELECT id FROM dept)
SELECT * FROM p WHERE v NOT IN (SELECT v FROM q WHERE q.k = p.k)
SELECT * FROM p WHERE (k, v) IN (SELECT k, v FROM q)
SELECT * FROM p WHERE (k, v) NOT IN (SELECT k, v FROM q WHERE k > 0)
SELECT * FROM p WHERE (k, v) < ANY (SELECT k, v FROM q)
SELECT * FROM p WHERE v > ALL (SELECT v FROM q WHERE v < 25)
SELECT * FROM p WHERE v >= ALL (SELECT v FROM q WHERE q.k = p.k)
SELECT * FROM p WHERE NOT v > ALL (SELECT v FROM q)
SELECT * FROM p WHERE NOT v < ANY (SELECT v FROM q WHERE v < 25)
SELECT * FROM p WHERE EXISTS (SELECT FROM q WHERE q.k = p.k)
SELECT * FROM p WHERE NOT EXISTS (SELECT * FROM q WHERE q.k = p.k AND q.v > p.v) AND v > 5
SELECT * FROM p WHERE EXISTS (SELECT 1 FROM q WHERE v > 99)
SELECT * FROM p WHERE EXISTS (SELECT max(v) FROM q WHERE q.k = p.k)
SELECT * FROM p WHERE EXISTS (SELECT 1 FROM q WHERE q.k = p.k HAVING count(*) > 1)
SELECT * FROM p WHERE EXISTS (SELECT 1 FROM q WHERE q.k = p.k OFFSET 1)
SELECT * FROM p WHERE EXISTS (SELECT 1 FROM p r WHERE r.k = p.k AND r.v <> p.v LIMIT 1)
SELECT * FROM p WHERE k = 3 OR k IN (SELECT k FROM q)
SELECT * FROM p WHERE v = 30 OR k NOT IN (SELECT k FROM q WHERE k > 1)
SELECT * FROM p WHERE NOT (v = 10 OR EXISTS (SELECT 1 FROM q WHERE q.k = p.k))
SELECT k, k IN (SELECT k FROM q), k NOT IN (SELECT k FROM q WHERE k > 1), k IN (SELECT k FROM q WHERE false) FROM p
SELECT k, v IN (SELECT v FROM q WHERE q.k = p.k), v > ALL (SELECT v FROM q WHERE q.k = p.k) FROM p
SELECT k, (k, v) IN (SELECT * FROM q), (k NOT IN (SELECT k FROM q)) IS NULL FROM p
SELECT k, CASE WHEN EXISTS (SELECT 1 FROM q WHERE q.k = p.k) THEN 'yes' ELSE 'no' END FROM p
SELECT CASE(SELECT max(k) FROM q)WHEN k THEN 1 WHEN k + 1 THEN 2 END FROM p
SELECT name, (SELECT title FROM dept WHERE id = emp.dept) FROM emp
SELECT name, (SELECT 'in ' || coalesce(title, '?') FROM dept WHERE id = emp.dept) FROM emp
SELECT name, (SELECT title || emp.name FROM dept WHERE id = emp.dept) FROM emp
SELECT name, pay - (SELECT min(pay) FROM emp) FROM emp
SELECT (SELECT k FROM p WHERE false), (SELECT 1)
SELECT title, (SELECT count(*) FROM emp WHERE dept = d.id), (SELECT count(*) + coalesce(sum(pay), 7) FROM emp WHERE dept = d.id) FROM dept d
SELECT * FROM dept d WHERE (SELECT count(*) FROM emp WHERE dept = d.id) = 0
SELECT k, (SELECT count(*) FROM q WHERE q.k < p.k) FROM p
SELECT k, (SELECT count(*) FROM q WHERE q.k IS NOT DISTINCT FROM p.k OR p.v IS NULL) FROM p
SELECT k, (SELECT count(*) + p.v FROM q WHERE q.k = p.k) FROM p
SELECT k, (SELECT sum(q.v * p.v) FROM q) FROM p
SELECT k, (SELECT count(*) FROM q WHERE q.k = p.k GROUP BY q.k) FROM p
SELECT k, (SELECT count(*) FROM q WHERE q.k = p.k HAVING count(*) < 2) FROM p
SELECT k, (SELECT DISTINCT k FROM q WHERE q.k = p.k) FROM p
SELECT title, (SELECT name FROM emp WHERE dept = d.id ORDER BY pay DESC, id LIMIT 1) FROM dept d
SELECT title, (SELECT name FROM emp WHERE dept = d.id ORDER BY pay DESC, id LIMIT 1 OFFSET 1) FROM dept d
SELECT v, (SELECT q.v FROM q ORDER BY abs(q.v - p.v), q.v LIMIT 1) FROM p
SELECT v, (SELECT sum(q.v) OVER () FROM q WHERE q.v < p.v LIMIT 1) FROM p
SELECT k, (SELECT v FROM q WHERE q.k = p.k) FROM p WHERE k = 2
SELECT k, (SELECT v FROM q WHERE q.k = p.k) FROM p
SELECT (SELECT k FROM q)
SELECT name FROM emp e WHERE pay > (SELECT avg(pay) FROM emp WHERE dept = e.dept)
SELECT name FROM emp e WHERE EXISTS (SELECT 1 FROM dept d WHERE d.id = e.dept AND EXISTS (SELECT 1 FROM emp o WHERE o.dept = d.id AND o.pay > e.pay))
SELECT * FROM p WHERE k IN (SELECT k FROM q WHERE v IN (SELECT v FROM p))
SELECT k, (SELECT max(x) FROM (SELECT v + p.k AS x FROM q WHERE q.k <= p.k) t) FROM p
SELECT k, (SELECT count(*) FROM dept d LEFT JOIN q ON q.k = d.id AND q.v > p.v WHERE q.k IS NULL) FROM p
SELECT * FROM p WHERE v IN (SELECT v FROM q WHERE q.k = p.k UNION SELECT p.k * 10 UNION VALUES (5))
SELECT k, (SELECT max(s) FROM (SELECT sum(v) s FROM q WHERE q.k >= p.k GROUP BY ROLLUP (q.k)) t) FROM p
SELECT k, sum(v) FROM p GROUP BY k HAVING sum(v) > (SELECT min(v) FROM q WHERE q.k = p.k)
SELECT k FROM p GROUP BY k HAVING count(*) IN (SELECT id FROM dept WHERE id > 1)
SELECT d.id, count(*), (SELECT count(*) FROM emp WHERE name > d.title) FROM dept d JOIN p ON k = d.id GROUP BY d.id
SELECT sum((SELECT max(v) FROM q WHERE q.k = p.k)), count(*) FILTER (WHERE k IN (SELECT k FROM q)) FROM p
SELECT (SELECT title FROM dept WHERE id = dept), count(*) FROM emp GROUP BY 1
SELECT d.title, e.name FROM dept d LEFT JOIN emp e ON e.dept = d.id AND e.pay = (SELECT max(pay) FROM emp WHERE dept = d.id)
SELECT d.title, e.name FROM dept d JOIN emp e ON e.dept = d.id AND EXISTS (SELECT 1 FROM p WHERE k = d.id AND v > e.id)
SELECT title FROM dept d ORDER BY (SELECT count(*) FROM emp WHERE dept = d.id), id -- ordered
SELECT (SELECT count(*) FROM q WHERE q.k < p.k), (SELECT count(*) FROM q WHERE q.v < p.v), (SELECT min(v) FROM q WHERE q.k > p.k), (SELECT max(k) FROM q WHERE q.v > p.v) FROM p
SELECT name, hired + 1, extract(year FROM hired) FROM emp WHERE name NOT LIKE 'a%' AND pay BETWEEN SYMMETRIC 40 AND 10
SELECT id, CASE WHEN id < 0 THEN (SELECT name FROM emp WHERE dept = d.id) ELSE title END FROM dept d
SELECT id, CASE WHEN id > 0 THEN title ELSE (SELECT name FROM emp) END FROM dept d
SELECT id, CASE (SELECT count(*) FROM emp WHERE dept = d.id) WHEN 0 THEN 'none' WHEN 1 THEN (SELECT name FROM emp WHERE dept = d.id) ELSE 'many' END FROM dept d
SELECT id, coalesce(id, (SELECT id FROM emp WHERE pay > d.id)), coalesce(nullif(id, 1), CASE WHEN id = 1 THEN (SELECT id FROM emp WHERE id = d.id + 1) ELSE (SELECT id FROM emp) END) FROM dept d
SELECT dept, CASE WHEN count(*) = 1 THEN (SELECT name FROM emp WHERE dept = e.dept) END FROM emp e GROUP BY dept
SELECT id, CASE WHEN id = 1 THEN sum((SELECT id FROM emp WHERE id = d.id)) OVER () WHEN rank() OVER (ORDER BY id) = 2 THEN (SELECT id FROM emp WHERE id = d.id) END FROM dept d
SELECT * FROM generate_series(1, 3)
SELECT * FROM generate_series(3, 1) a FULL JOIN generate_series(10, 1, -4) AS b (n) ON a = n
SELECT n, count(k) FROM generate_series(0, 4) n LEFT JOIN p ON k = n GROUP BY 1
SELECT x FROM generate_series(1, 2, 0.25) x
SELECT k, v, n FROM p, generate_series(1, k) n
SELECT d.id, s.n FROM dept d LEFT JOIN generate_series(2, d.id, 1) s (n) ON true
SELECT id, (SELECT sum(n) FROM generate_series(1, d.id) n) FROM dept d
SELECT * FROM generate_series((SELECT min(id) FROM emp), (SELECT max(id) FROM emp), 2) n WHERE n NOT IN (SELECT id FROM dept)
SELECT d::date FROM generate_series('2024-01-31'::date, '2024-05-31', '1 month') d
SELECT t FROM generate_series(timestamp '2024-01-01 12:00', timestamp '2024-01-01', interval '-5 hours') t
