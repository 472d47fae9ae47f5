SELECT c.id AS customer_id, c.first_name || ' ' || c.last_name AS name, k.country, k.region
FROM shop.customers c
LEFT JOIN files.countries k ON k.code = c.country
