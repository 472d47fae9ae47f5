SELECT l.order_id, l.line, o.ordered_on AS day, o.customer_id, l.product_id, l.quantity,
       l.quantity * p.price AS amount
FROM shop.order_lines l
JOIN shop.orders o ON o.id = l.order_id
JOIN shop.products p ON p.id = l.product_id
WHERE o.status <> 'cancelled'
