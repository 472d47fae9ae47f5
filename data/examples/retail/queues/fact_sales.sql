WITH lines AS (
  SELECT order_id, line, shop_id, customer_id, product_id, sold_on, quantity, price
  FROM mq.live JOIN mq.live_item USING (live_id)
  UNION ALL
  SELECT order_id, line, shop_id, customer_id, product_id, sold_on, quantity, price
  FROM mq.bulk JOIN mq.bulk_item USING (bulk_id))
SELECT l.order_id, l.line, l.shop_id, l.product_id, coalesce(c.version_key, -1) AS customer_key,
  l.sold_on, l.quantity, l.quantity * l.price AS amount
FROM lines l
LEFT JOIN dw.dim_customer c ON c.customer_id = l.customer_id
  AND l.sold_on >= c.valid_from AND (c.valid_to IS NULL OR l.sold_on < c.valid_to)
