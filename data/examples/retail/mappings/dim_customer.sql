SELECT id AS customer_id, name, city, changed FROM retail.customers
