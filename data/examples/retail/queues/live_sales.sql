WITH lines AS (
  SELECT order_id, line, shop_id, customer_id, product_id, sold_on, quantity, price
  FROM mq.live JOIN mq.live_item USING (live_id)
  UNION ALL
  SELECT order_id, line, shop_id, customer_id, product_id, sold_on, quantity, price
  FROM mq.bulk JOIN mq.bulk_item USING (bulk_id))
SELECT order_id, line, shop_id, sold_on, quantity, quantity * price AS amount
FROM lines
