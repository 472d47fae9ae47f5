<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/examples">
    <file>shop/countries.csv</file>
    <file>shop/mappings/dim_customer.sql</file>
    <file>shop/mappings/dim_date.sql</file>
    <file>shop/mappings/dim_product.sql</file>
    <file>shop/mappings/fact_sales.sql</file>
    <file>shop/mappings/revenue.sql</file>
    <file>shop/shop.sql</file>
  </gresource>
</gresources>
