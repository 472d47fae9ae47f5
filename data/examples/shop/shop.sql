-- An invented tool shop. Its rows come from arithmetic, so they are the same every time.
CREATE TABLE customers (id INTEGER PRIMARY KEY, first_name TEXT NOT NULL, last_name TEXT NOT NULL,
                        country TEXT NOT NULL);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, category TEXT NOT NULL,
                       price DECIMAL(8,2) NOT NULL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers,
                     ordered_on DATE NOT NULL, status TEXT NOT NULL);
CREATE TABLE order_lines (order_id INTEGER NOT NULL REFERENCES orders, line INTEGER NOT NULL,
                          product_id INTEGER NOT NULL REFERENCES products,
                          quantity INTEGER NOT NULL, PRIMARY KEY (order_id, line));

CREATE TEMP TABLE numbers AS
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 2000)
SELECT n, (n * n * 7919 + n * 104729) % 10007 AS noise FROM counter;

INSERT INTO products (name, category, price) VALUES
  ('Claw hammer', 'Hand tools', 14.90), ('Block plane', 'Hand tools', 48.50),
  ('Chisel set', 'Hand tools', 36.25), ('Cordless drill', 'Power tools', 119.00),
  ('Orbital sander', 'Power tools', 74.99), ('Wood glue', 'Supplies', 6.40),
  ('Brass screws', 'Supplies', 9.15), ('Linseed oil', 'Supplies', 11.80);

INSERT INTO customers
SELECT n,
       '["Ada", "Bruno", "Chloé", "Dev", "Emi", "Femi", "Greta", "Hugo"]' ->> (n % 8),
       '["Abara", "Berg", "Costa", "Dubois", "Endo", "Fischer", "García"]' ->> (n % 7),
       '["DE", "FR", "SE", "US", "CA", "BR", "JP", "NZ"]' ->> (noise % 8)
FROM numbers WHERE n <= 120;

INSERT INTO orders
SELECT n, 1 + noise % 120, date('2025-01-01', ((n - 1) * 365 / 2000) || ' days'),
       iif(noise % 23 = 0, 'cancelled', 'shipped')
FROM numbers;

INSERT INTO order_lines
SELECT o.n, l.n, 1 + (o.noise / 7 + l.n * 3) % 8, 1 + (o.noise / 11 + l.n) % 4
FROM numbers o JOIN (SELECT n FROM numbers WHERE n <= 3) l ON l.n <= 1 + o.noise / 5 % 3;
