SELECT id AS product_id, name, category FROM retail.products
