SELECT id AS shop_id, name, region FROM retail.shops
