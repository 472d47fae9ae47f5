SELECT c.region, p.category, count(DISTINCT f.order_id) AS orders, sum(f.amount) AS revenue
FROM dw.fact_sales f
JOIN dw.dim_customer c USING (customer_id)
JOIN dw.dim_product p USING (product_id)
GROUP BY 1, 2
