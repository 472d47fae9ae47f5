SELECT DISTINCT ordered_on AS day, to_char(ordered_on, 'YYYY-MM') AS month,
       extract(quarter FROM ordered_on)::integer AS quarter
FROM shop.orders
