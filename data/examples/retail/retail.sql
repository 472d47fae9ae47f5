-- The retailer's own database, before any sale has arrived.
PRAGMA journal_mode = WAL;

CREATE TABLE shops (id INTEGER PRIMARY KEY, name TEXT NOT NULL, region TEXT NOT NULL);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, category TEXT NOT NULL);
CREATE TABLE customers (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT, changed DATE NOT NULL);
CREATE TABLE order_lines (
  order_id INTEGER NOT NULL, line INTEGER NOT NULL, shop_id INTEGER NOT NULL, customer_id INTEGER,
  product_id INTEGER NOT NULL, sold_on DATE NOT NULL, quantity INTEGER NOT NULL,
  price DECIMAL(8,2) NOT NULL, PRIMARY KEY (order_id, line));

CREATE TEMP VIEW numbers AS
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 200) SELECT i FROM n;

INSERT INTO shops
SELECT i, 'Shop ' || i, iif(i % 2, 'North', 'South') FROM numbers WHERE i <= 8;
INSERT INTO products
SELECT i, 'Product ' || i, CASE i % 3 WHEN 0 THEN 'Food' WHEN 1 THEN 'Garden' ELSE 'Tools' END
FROM numbers WHERE i <= 39;
INSERT INTO customers
SELECT i, 'Customer ' || i, iif(i % 25, 'Town ' || (1 + i % 6), NULL), '2030-01-01' FROM numbers;
