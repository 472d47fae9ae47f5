SELECT id AS product_id, name, category
FROM shop.products
