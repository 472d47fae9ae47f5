SELECT order_id, line, shop_id, sold_on, quantity, quantity * price AS amount
FROM retail.order_lines
